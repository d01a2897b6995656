"""The whole job on `demo`, on a short budget."""

import csv
import json
import re
import shutil
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
import sacrebleu
from playwright.sync_api import sync_playwright

from gradatim.workflow.report.corpus_page import corpus_charts
from gradatim.workflow.report.experiment_page import experiment_charts
from gradatim.workflow.report.page import render

PAGE = "reports/demo_rarity_sqrt.html"
SETTINGS = {"seeds": [1, 2], "train": {"steps": 100, "evaluations": 3}}


@pytest.fixture(scope="module")
def built(shared_folder):
    shared_folder.configure(**SETTINGS)
    for name in ("train", "scoring", "workflow"):
        (shared_folder.path / f"{name}.py").write_text("raise SystemExit('a file of the user')")
    shared_folder.output = shared_folder.run(PAGE, "reports/demo.html")
    return shared_folder


@pytest.fixture
def report(built):
    return json.loads((built.path / PAGE).with_suffix(".json").read_text(encoding="utf-8"))


def test_the_reported_bleu_is_that_of_the_stored_translations(built, report):
    references = pl.read_parquet(built.path / "data/demo/test.parquet")["target"].to_list()
    assert [(run["arm"], run["seed"]) for run in report["runs"]] == [
        (arm, seed) for arm in ("baseline", "curriculum") for seed in (1, 2)
    ]
    (built.path / "references").write_text("\n".join(references) + "\n", encoding="utf-8")
    for run in report["runs"]:
        command = [
            sys.executable,
            "-m",
            "sacrebleu",
            "references",
            "-i",
            run["hypotheses"],
            "-w",
            "6",
        ]
        printed = subprocess.check_output([*command, "-m", "bleu", "chrf"], cwd=built.path)
        bleu, chrf = json.loads(printed)
        assert (run["test_bleu"], run["test_chrf"]) == pytest.approx((bleu["score"], chrf["score"]))
        assert (run["signature"], run["chrf_signature"]) == (bleu["signature"], chrf["signature"])
        assert run["test_bleu"] > 70
    assert report["verdict"]["baseline_bleu"] == pytest.approx(
        report["means"]["baseline"]["test_bleu"]
    )
    assert report["time_to_baseline"]["scoring_seconds"] > 0


def test_the_corpus_page_counts_every_pair_and_warns_of_length(built):
    report = json.loads((built.path / "reports/demo.json").read_text(encoding="utf-8"))
    scores = pl.read_parquet(built.path / "data/demo/scores/rarity.parquet")["difficulty"]
    rarity = report["scorers"]["rarity"]
    assert (rarity["mean"], rarity["quantiles"]["max"]) == pytest.approx(
        (scores.mean(), scores.max())
    )
    assert sum(each["share"] for each in rarity["bins"]) == pytest.approx(1)
    assert report["correlations"]["length"]["source words"] == pytest.approx(1)
    page = (built.path / "reports/demo.html").read_text(encoding="utf-8")
    assert "rarity is little more than length" in page and "length is little more" not in page


def test_the_arms_differ_only_in_pacing(built, report):
    for plain, paced in zip(report["runs"][:2], report["runs"][2:], strict=True):
        assert plain["initial_weights"] == paced["initial_weights"]
        assert paced["target_tokens"] == pytest.approx(plain["target_tokens"], rel=0.002)
        served = pl.read_parquet(built.path / paced["folder"] / "served.parquet")
        assert (served["max_percentile"] <= served["competence"]).all()
        assert (len(served), served["target_tokens"].sum()) == (100, paced["target_tokens"])
        assert served["competence"][0] == 0.01
        good = [
            point["step"]
            for point in plain["curve"]
            if point["dev_bleu"] >= 0.9 * plain["curve"][-1]["dev_bleu"]
        ]
        assert good[0] - 34 <= paced["pacing"]["steps"] <= good[0]


def test_the_baselines_can_be_had_alone(built, report):
    target = "reports/demo_baseline.json"
    assert built.planned(target) == {"baseline_report": 1}
    assert f"test BLEU {report['verdict']['baseline_bleu']:.2f}" in built.run(target)
    alone = json.loads((built.path / target).read_text(encoding="utf-8"))
    assert alone["runs"] == report["runs"][:2]


def test_a_filter_never_serves_the_hardest_pairs(built):
    page = built.path / "reports/demo_lexical_keep-70.html"
    built.run(str(page.relative_to(built.path)), "--config", "seeds=[1]")
    report = json.loads(page.with_suffix(".json").read_text(encoding="utf-8"))
    served = pl.read_parquet(built.path / report["runs"][1]["folder"] / "served.parquet")
    assert 0.69 < served["max_percentile"].max() <= 0.7
    text = page.read_text(encoding="utf-8")
    assert "It stays at 0.7. The hardest 30% of pairs are never" in text
    assert "whether the filter helps" in text and "also filters" not in text
    for ending in (".html", ".json"):
        page.with_suffix(ending).unlink()


def test_a_named_test_set_retrains_nothing(built, aligned, demo_pairs):
    pairs = demo_pairs[:40]
    corpora = {"demo": {"tests": {"test-news": [aligned(pairs)]}}}
    arguments = ["--config", f"corpora={corpora}"]
    jobs = {"test_set": 1, "translate_test": 4, "experiment_report": 1}
    assert built.planned(PAGE, *arguments) == jobs
    (run,) = built.path.glob("data/demo/runs/*/baseline/seed-1")
    built.run(str(run.relative_to(built.path) / "test-news-beam5.txt"), *arguments)
    lines = (run / "test-news-beam5.txt").read_text(encoding="utf-8").splitlines()
    assert sacrebleu.corpus_bleu(lines, [[target for _, target in pairs]]).score > 60


def test_runs_are_announced_with_their_time(built):
    assert re.search(
        r"Planned runs: 4, about .*\n.*guess.*\n +baseline: seeds 1, 2\n", built.output
    )
    later = built.run("-n", PAGE, "--config", "seeds=[1,2,3]")
    assert re.search(r"Planned runs: 2, about .*\n.*earlier runs.*\n +baseline: seed 3\n", later)


def test_progress_reaches_the_user(built):
    assert "demo baseline seed 1: update 100/100" in built.output


@pytest.mark.parametrize(
    "arguments, jobs",
    [
        ([PAGE], {}),
        ([PAGE, "--config", "mirror=/elsewhere", "table=[random]", "tensorboard=true"], {}),
        (["reports/demo_rarity_linear.html"], {"train_curriculum": 2, "decode_test": 2}),
        (
            [PAGE, "--config", "seeds=[1,2,3]"],
            {"train_baseline": 1, "train_curriculum": 1, "decode_test": 2},
        ),
        (
            [PAGE, "--config", "budgets=[0.5]"],
            {"train_baseline": 2, "train_curriculum": 2, "decode_test": 4},
        ),
        ([PAGE, "--config", "decode={beam: 2}"], {"decode_test": 4}),
        ([PAGE, "--config", "curriculum={steps: 9}"], {"train_curriculum": 2, "decode_test": 2}),
        (
            [PAGE, "--config", "scorers={rarity: {side: both}}"],
            {"score_rarity": 1, "rank": 1, "shards": 1, "train_curriculum": 2, "decode_test": 2},
        ),
    ],
)
def test_only_what_a_change_affects_is_rebuilt(built, arguments, jobs):
    assert built.planned(*arguments) == ({**jobs, "experiment_report": 1} if jobs else {})


def test_a_grid_shares_its_baselines(built):
    jobs = built.planned(
        "reports/index.html", "--config", "grid={corpora: demo}", "variants={deep: {ffn_layers: 3}}"
    )
    expected = {
        "train_baseline": 2,
        "train_curriculum": 14,
        "experiment_report": 3,
        "variant_report": 4,
    }
    assert {rule: jobs[rule] for rule in expected} == expected


@pytest.fixture(scope="module")
def extras(built):
    """A variant with controls and a shorter budget, and the index of it and the first report."""
    brief = {"steps": 6, "width": 8, "evaluations": 1, "max_output": 4, "architecture": "bilstm"}
    variants = f"variants={{brief: {brief}}}"
    options = variants, "seeds=[1]", "controls=true", "budgets=[0.5]"
    built.run("reports/brief/demo_rarity_norm.html", "--config", *options)
    built.run("reports/index.html")
    return built.path / "reports"


def test_controls_budgets_and_the_index(extras, report):
    brief = json.loads((extras / "brief/demo_rarity_norm.json").read_text(encoding="utf-8"))
    assert [run["arm"] for run in brief["runs"]] == [
        "baseline",
        "curriculum",
        "random",
        "hard-first",
    ]
    assert [row["steps"] for row in brief["budgets"]] == [3, 3, 6, 6]
    easy, hard = (
        pl.read_parquet(extras.parent / f"data/demo/scores/{name}.parquet")
        for name in ("rarity", "rarity-reversed")
    )
    assert (easy["percentile"] + hard["percentile"] - 1).abs().max() < 0.01
    first, second = json.loads((extras / "index.json").read_text())["experiments"]
    assert (first["confidence"], second["outcome"]) == (0.975, "one seed")
    best = [max(point["dev_bleu"] for point in run["curve"]) for run in report["runs"]]
    assert first["dev_difference"] == pytest.approx(np.mean(best[2:]) - np.mean(best[:2]))
    assert first["interval"][0] < report["verdict"]["interval"][0]


@pytest.fixture(scope="module")
def visit():
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on PATH")

    def drawn(path):
        """Draws every view of every chart, and checks that nothing is logged or fetched."""
        page, trouble = browser.new_page(), []
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("request", lambda request: trouble.append(request.url))
        page.goto(path.as_uri())
        assert page.locator(".chart").count() > 0
        for chart in page.locator(".chart").all():
            for view in range(max(1, chart.locator("option").count())):
                if view:
                    chart.locator("svg").evaluate("old => old.remove()")
                    chart.locator("select").select_option(index=view)
                assert chart.locator("svg .mark").count() > 0
        assert trouble == [path.as_uri()] and path.stat().st_size < 1e6
        return page

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield drawn


def saved(page, button):
    with page.expect_download() as download:
        button.click()
    return download.value.path().read_text(encoding="utf-8-sig")


def test_the_pages_draw_offline(extras, report, visit):
    page = visit(extras / "demo_rarity_sqrt.html")
    assert "This corpus is synthetic" in page.inner_text("body")
    assert f"{report['verdict']['curriculum_bleu']:.2f} with the curriculum" in page.inner_text(
        "#verdict"
    )
    assert "Dev BLEU</text>" in saved(page, page.locator("#dev_bleu button"))
    assert "One seed cannot say" in visit(extras / "brief/demo_rarity_norm.html").inner_text("h1")
    assert "What cleaning removed" in visit(extras / "demo.html").inner_text("body")


def test_a_curves_points_lie_where_its_axis_says(extras, report, visit):
    chart = visit(extras / "demo_rarity_sqrt.html").locator("#dev_bleu")
    ticks = chart.locator("text[text-anchor=end]").evaluate_all(
        "all => all.map(each => [+each.textContent, each.transform.baseVal[0].matrix.f])"
    )
    heights = chart.locator("circle.mark").evaluate_all(
        "all => all.map(each => each.cy.baseVal.value)"
    )
    values, pixels = zip(*reversed(ticks), strict=True)
    expected = [point["dev_bleu"] for run in report["runs"] for point in run["curve"]]
    assert np.interp(heights, pixels, values) == pytest.approx(expected, abs=0.01)
    chart.locator(".legend", has_text="baseline").click()
    assert chart.locator("circle.mark[opacity='1']").count() == len(expected) / 2


def test_the_index_sorts_links_and_exports(extras, report, visit):
    page = visit(extras / "index.html")
    for expected in (["norm", "sqrt"], ["sqrt", "norm"]):
        page.get_by_role("columnheader", name="Baseline").click()
        rows = list(csv.DictReader(saved(page, page.get_by_text("CSV")).splitlines()))
        assert [row["Pacing"] for row in rows] == expected
    assert float(rows[0]["Difference"]) == round(report["verdict"]["difference"], 2)
    page.locator("#experiments a").last.click()
    assert "variant brief" in page.inner_text("#verdict")


def test_users_text_stays_text_in_pages_and_exports(extras, report, visit, tmp_path):
    markup = "=1+1</script><script>console.log(1)</script><b>{{ 7 * 7 }}</b> 5%_\\x'\""
    report["examples"]["easiest"][0]["source"] = markup
    report["translations"]["sentences"][0]["marked"]["baseline"] = [(markup, True)]
    report["attention"]["baseline"][0]["source_pieces"][0] = markup
    corpus = json.loads((extras / "demo.json").read_text(encoding="utf-8"))
    corpus["scorers"]["rarity"]["examples"]["hardest"][0]["target"] = corpus["corpus"]["title"] = (
        markup
    )
    for name, content, charts in (
        ("corpus_page", corpus, corpus_charts),
        ("experiment_page", report, experiment_charts),
    ):
        (tmp_path / "page.html").write_text(
            render(name, content, charts(content)), encoding="utf-8"
        )
        page = visit(tmp_path / "page.html")
        assert page.inner_text("body").count(markup) >= 2 and page.locator("b").count() == 0
    tools = page.locator(".scroll:has(#examples) + .tools")
    assert (
        list(csv.reader(saved(page, tools.get_by_text("CSV")).splitlines()))[1][1] == "'" + markup
    )
    assert r"\{\{ 7 {*} 7 \}\}" in (latex := saved(page, tools.get_by_text("LaTeX")))
    assert r"5\%\_\textbackslash{}x" in latex
