"""The whole job on `demo`, on a short budget."""

import json
import shutil

import polars as pl
import pytest
import sacrebleu
from playwright.sync_api import sync_playwright

from workflow.report.page import render

PAGE = "reports/demo_rarity_sqrt.html"
SETTINGS = {"seeds": [1, 2], "train": {"steps": 100, "evaluations": 3}}


@pytest.fixture(scope="module")
def built(shared_folder):
    shared_folder.configure(**SETTINGS)
    (shared_folder.path / "train.py").write_text(
        "raise SystemExit('the user’s own train.py')", encoding="utf-8"
    )
    shared_folder.output = shared_folder.run(PAGE)
    return shared_folder


@pytest.fixture
def report(built):
    return json.loads((built.path / PAGE).with_suffix(".json").read_text(encoding="utf-8"))


def test_the_reported_bleu_is_that_of_the_stored_translations(built, report):
    references = pl.read_parquet(built.path / "data/demo/test.parquet")["target"].to_list()
    assert [(run["arm"], run["seed"]) for run in report["runs"]] == [
        (arm, seed) for arm in ("baseline", "curriculum") for seed in (1, 2)
    ]
    for run in report["runs"]:
        lines = (built.path / run["hypotheses"]).read_text(encoding="utf-8").splitlines()
        assert run["test_bleu"] == pytest.approx(sacrebleu.corpus_bleu(lines, [references]).score)
        assert run["test_bleu"] > 20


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


def test_progress_reaches_the_user(built):
    assert "demo baseline seed 1: update 100/100" in built.output


@pytest.mark.parametrize(
    "arguments, jobs",
    [
        ([PAGE], {}),
        ([PAGE, "--config", "mirror=/elsewhere", "table=[random]"], {}),
        (["reports/demo_rarity_linear.html"], {"train_curriculum": 2, "decode_test": 2}),
        (
            [PAGE, "--config", "seeds=[1,2,3]"],
            {"train_baseline": 1, "train_curriculum": 1, "decode_test": 2},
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


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_the_page_draws_offline_and_sentences_stay_text(built, report, tmp_path):
    markup = "</script><script>document.title='x'</script><b>{{ 7 * 7 }}</b>"
    report["examples"]["easiest"][0]["source"] = report["translations"]["sentences"][0][
        "baseline"
    ] = markup
    (tmp_path / "marked.html").write_text(render(report), encoding="utf-8")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for path, marked in ((built.path / PAGE, 0), (tmp_path / "marked.html", 2)):
            page, trouble = browser.new_page(), []
            page.on("console", lambda message, seen=trouble: seen.append(message.text))
            page.on("pageerror", lambda error, seen=trouble: seen.append(error))
            page.on("request", lambda request, seen=trouble: seen.append(request.url))
            page.goto(path.as_uri())
            for chart in ("bleu-by-update", "bleu-by-second", "served"):
                page.wait_for_selector(f"#{chart} svg .mark-line path", state="attached")
            text = page.inner_text("body")
            assert trouble == [path.as_uri()]
            assert text.count(markup) == marked
            assert "This corpus is synthetic" in text
            assert (
                f"{report['verdict']['curriculum_bleu']:.2f} with the curriculum"
                in page.inner_text("#verdict")
            )
