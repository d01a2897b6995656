"""The whole job on `demo`, on a short budget."""

import json
import re
import shutil
import subprocess
import sys
from html import unescape

import numpy as np
import polars as pl
import pytest
import sacrebleu

from gradatim.workflow.report import corpus_page, experiment_page

PAGE = "reports/demo_rarity_sqrt.html"
PAPER = [f"reports/demo_rarity_sqrt.{item}" for item in ("test-scores.tex", "dev-bleu-updates.pdf")]
SETTINGS = {
    "seeds": [1, 2],
    "train": {"steps": 100, "evaluations": 3, "width": 64, "batch_tokens": 600},
}


@pytest.fixture(scope="module")
def built(shared_folder):
    shared_folder.configure(**SETTINGS)
    for name in ("train", "scoring", "workflow"):
        (shared_folder.path / f"{name}.py").write_text("raise SystemExit('a file of the user')")
    shared_folder.output = shared_folder.run(PAGE)
    shutil.copytree(shared_folder.path / "reports", shared_folder.path / "one-target")
    shared_folder.run("reports/demo.html", *PAPER)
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


def test_a_pacing_that_only_filters_is_called_a_filter(report):
    report["runs"][2]["pacing"] |= {"initial": 0.7, "final": 0.7}
    report["verdict"] |= {"outcome": "one seed", "largest_gain": None}
    text = experiment_page.page_of(report).html("page")
    assert "It stays at 0.7. The hardest 30% of pairs are never" in text
    assert "whether the filter helps" in text and "also filters" not in text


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
    assert re.search(r"demo baseline seed 1: update \d+/100, .*ETA", built.output)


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


def test_new_links_rebuild_nothing(built, extras):
    assert built.planned(PAGE, "reports/demo.html", "reports/index.html", *PAPER) == {}


def test_one_target_gives_three_pages_that_link_to_each_other(built, visit):
    reader = visit(built.path / "one-target/demo_rarity_sqrt.html")
    assert "11,100 train" in reader.follow("The corpus, demo")
    assert "rarity scores" in reader.follow("demo_rarity_sqrt")
    assert "1 experiment" in reader.follow("All experiments")
    assert "11,100 train" in reader.follow("The corpus, demo")
    assert "1 experiment" in reader.follow("All experiments")
    assert "rarity scores" in reader.follow("rarity")


def test_a_later_variant_joins_the_whole_corpus_page(extras, visit):
    reader = visit(extras / "demo.html")
    assert reader.page.locator("#near-duplicates").count() == 1
    assert "One seed cannot say" in reader.follow("brief/demo_rarity_norm")
    assert reader.save("verdicts", "CSV")[0] == "brief_demo_rarity_norm.verdicts.csv"
    assert reader.page.inner_text("#next code").endswith("'seeds=[1, 2, 3]'")
    assert "2 experiments" in reader.follow("All experiments")


def test_the_top_gives_the_answer_and_each_seed(built, report, visit):
    top = visit(built.path / PAGE).page.inner_text("#verdict").replace("−", "-")
    bleus = [run["test_bleu"] for run in report["runs"]]
    assert f"{np.mean(bleus[2:]):.2f} with the curriculum" in top
    assert f"{bleus[2] - bleus[0]:+.2f}, {bleus[3] - bleus[1]:+.2f}" in top


@pytest.mark.parametrize(
    "outcome, controls, advice",
    [
        ("better", None, "--config controls=true"),
        ("better", "better", "reports/demo_rarity_sqrt_vs_random_sqrt.html"),
        ("better", "worse", "gradatim translate data/demo/runs/"),
        ("worse", None, "Keep the baseline"),
    ],
)
def test_each_verdict_has_its_next_step(report, outcome, controls, advice):
    report["verdict"] |= {"outcome": outcome, "more_seeds": None, "largest_gain": None}
    report["controls"] = {"random": report["verdict"] | {"outcome": controls}} if controls else {}
    html = experiment_page.page_of(report).html("page")
    assert advice in html and ("controls=true" in html) == ("controls=true" in advice)


@pytest.mark.parametrize(
    "outcome, pacing, is_advised",
    [
        ("worse", {"steps": 90}, True),
        ("no detectable difference", {"steps": 90}, True),
        ("better", {"steps": 90}, False),
        ("worse", {"steps": 50}, False),
        ("worse", {"steps": 90, "initial": 1, "final": 0.1}, False),
    ],
)
def test_a_long_ramp_that_did_not_help_leads_to_a_short_one(report, outcome, pacing, is_advised):
    report["verdict"] |= {"outcome": outcome}
    report["runs"][2]["pacing"] |= pacing
    html = unescape(experiment_page.page_of(report).html("page"))
    assert ("rising for 90% of the run" in html) == is_advised
    assert ("--config 'curriculum={steps: 20}'" in html) == is_advised


def test_the_reader_can_ask_when_each_arm_reached_a_bleu(built, report, visit):
    def updates_to(goal, curve):
        last = next(at for at, point in enumerate(curve, 1) if point["dev_bleu"] >= goal)
        bleus, steps = ([0, *(point[key] for point in curve)] for key in ("dev_bleu", "step"))
        return np.interp(goal, bleus[last - 1 : last + 1], steps[last - 1 : last + 1])

    reader = visit(built.path / PAGE)
    box = reader.page.get_by_label("When did each arm reach")
    for control, goal in ((box, 41.3), (reader.page.get_by_role("slider"), 60)):
        control.fill(str(goal))
        expected = np.reshape([updates_to(goal, run["curve"]) for run in report["runs"]], (2, 2))
        assert [(row[0], row[1], row[-1]) for row in reader.rows("time-to-goal")] == [
            (arm, f"{seeds.mean():.0f}", "{:.0f} · {:.0f}".format(*seeds))
            for arm, seeds in zip(("baseline", "curriculum"), expected, strict=True)
        ]
    box.fill("500")
    assert reader.rows("time-to-goal")[0][1:] == ["–", "–", "–", "never · never"]


def test_back_shows_the_readers_choices_again(built, visit):
    reader = visit(built.path / PAGE)
    selector, goal = reader.page.locator("#dev-bleu select"), reader.page.get_by_role("spinbutton")
    selector.select_option("Target tokens")
    goal.fill("30")
    answer = reader.rows("time-to-goal")
    reader.follow("Curves")
    reader.follow("All experiments")
    reader.page.go_back()
    assert (selector.input_value(), goal.input_value()) == ("Target tokens", "30")
    assert "Target tokens" in reader.chart("dev-bleu").text_content()
    assert reader.rows("time-to-goal") == answer
    name, svg = reader.save("dev-bleu", "SVG")
    assert name == "demo_rarity_sqrt.dev-bleu-target-tokens.svg" and "Target tokens</text>" in svg


def test_a_curves_points_lie_where_its_axis_says(built, report, visit):
    chart = visit(built.path / PAGE).chart("dev-bleu")
    ticks = chart.locator("text[text-anchor=end]").evaluate_all(
        "all => all.map(each => [+each.textContent, +each.getAttribute('y')])"
    )
    heights = chart.locator("circle").evaluate_all("all => all.map(each => each.cy.baseVal.value)")
    values, pixels = zip(*reversed(ticks), strict=True)
    expected = [point["dev_bleu"] for run in report["runs"] for point in run["curve"]]
    assert np.interp(heights, pixels, values) == pytest.approx(expected, abs=0.01)
    chart.locator("text", has_text="baseline").click()
    assert chart.locator("[data-series=curriculum].faded").count() == 2
    assert chart.locator("[data-series=baseline].faded").count() == 0


def test_a_tap_near_a_point_gives_its_value(built, report, visit):
    reader = visit(built.path / PAGE, phone=True)
    highest = max(range(4), key=lambda run: report["runs"][run]["curve"][0]["dev_bleu"])
    run, dot = report["runs"][highest], reader.chart("dev-bleu").locator("circle").nth(3 * highest)
    dot.scroll_into_view_if_needed()
    box = dot.bounding_box()
    reader.page.touchscreen.tap(box["x"], box["y"] - 10)
    tip = reader.page.get_by_role("status")
    assert tip.inner_text().startswith(
        f"{run['arm']}, seed {run['seed']}\nDev BLEU: {run['curve'][0]['dev_bleu']:.4g}\n"
    )
    assert reader.page.locator("#dev-bleu button").bounding_box()["height"] >= 40
    reader.page.locator("#curves").tap()
    assert tip.count() == 0


def test_a_sentence_that_got_worse_leads_to_its_attention(built, report, visit):
    reader, sentence = visit(built.path / PAGE), report["translations"]["losses"][1]
    assert sentence["curriculum_bleu"] < sentence["baseline_bleu"]
    reader.page.get_by_text("Where each model looked").nth(1).click()
    for arm, maps in sentence["attention"].items():
        chart = reader.chart(f"loss-2-{arm}")
        labels = chart.locator("text").all_text_contents()
        assert labels[:4] == ["Attention weight", "0", "1", "Output pieces"]
        spelled = "".join(labels[4:]).replace("_", " ").strip()
        assert (
            spelled
            == f"{sentence[arm]}</s>{arm.capitalize()} {sentence['source']}</s>Source pieces"
        )
        assert np.sum(maps["weights"], axis=1) == pytest.approx(1, abs=0.02)
        chart.locator("g").hover(position={"x": 24, "y": 8})
        assert reader.page.inner_text("#tip").endswith(f": {maps['weights'][0][1]:g}")
    assert list(sentence["attention"]) == ["baseline", "curriculum"]


@pytest.mark.parametrize("name", ["demo_rarity_sqrt", "brief/demo_rarity_norm", "demo", "index"])
def test_pages_fit_a_phone_and_paper(extras, visit, name):
    visit(extras / f"{name}.html", phone=True).check_fit()
    assert (extras / f"{name}.html").stat().st_size < 1e6


def test_a_papers_files_are_targets_and_compile(built, report, visit, typeset):
    table, figure = (built.path / name for name in PAPER)
    assert visit(built.path / PAGE).save("test-scores", "LaTeX") == (table.name, table.read_text())
    assert table.read_text().count(r"\toprule" + "\n") == 1
    run = report["runs"][3]
    assert re.search(rf"curriculum +2 +{run['test_bleu']:.2f} ", typeset(rf"\input{{{table}}}"))
    preamble = r"\documentclass{article}\usepackage{graphicx}"
    drawn = typeset(rf"\includegraphics[width=8cm]{{{figure}}}", preamble=preamble)
    assert "Dev BLEU" in drawn and "curriculum" in drawn


def test_the_index_sorts_and_exports(extras, report, visit, typeset):
    reader = visit(extras / "index.html")
    for expected in (["norm", "sqrt"], ["sqrt", "norm"]):
        reader.page.get_by_role("columnheader", name="Baseline").click()
        assert [row[3] for row in reader.rows("experiments")] == expected
    row = reader.saved_rows("experiments")[0]
    assert float(row["Difference"]) == round(report["verdict"]["difference"], 2)
    assert row["Baseline"] in typeset(reader.save("experiments", "LaTeX")[1])


def test_users_text_stays_text_in_pages_and_exports(built, report, visit, tmp_path):
    markup = "=1+1</script><script>console.log(1)</script><b>{{ 7 * 7 }}</b> 5%_\\x'\""
    report["examples"]["easiest"][0]["source"] = markup
    report["translations"]["sentences"][0]["marked"]["baseline"] = [(markup, True)]
    report["attention"]["baseline"][0]["source_pieces"][0] = markup
    corpus = json.loads((built.path / "reports/demo.json").read_text(encoding="utf-8"))
    corpus["scorers"]["rarity"]["examples"]["hardest"][0]["target"] = markup
    corpus["corpus"]["title"] = markup
    for page in (corpus_page.page_of(corpus), experiment_page.page_of(report)):
        (tmp_path / "page.html").write_text(page.html(markup), encoding="utf-8")
        reader = visit(tmp_path / "page.html")
        assert reader.page.inner_text("body").count(markup) >= 2
        assert reader.page.locator("b").count() == 0
    assert reader.saved_rows("examples")[0]["Source"] == "'" + markup
