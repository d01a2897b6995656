from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

from gradatim.scoring.storage.files import write_json
from gradatim.train.evaluation.comparison import Evaluation, EvaluationSet, Output
from gradatim.workflow.jobs.cut_trials import best_percent
from gradatim.workflow.report import breakdowns, timing, word_accuracy
from gradatim.workflow.report.translations import differences


def test_bleu_by_length_and_by_difficulty():
    references = ["a b c d", "e f g h", "i j k l"]
    arms = {"baseline": [Output(["w x y z", *references[1:]])]}
    evaluation = Evaluation(EvaluationSet(references), arms)
    for rows, groups in (
        (breakdowns.by_length(evaluation, np.array([10, 2, 2])), ["2", "10"]),
        (
            breakdowns.by_difficulty(evaluation, np.array([0.2, 1, 0.81]))[::-1],
            ["80–100%", "0–20%"],
        ),
    ):
        assert [row["group"] for row in rows] == groups
        assert [(row["sentences"], round(row["bleu"])) for row in rows] == [(2, 100), (1, 0)]


def test_word_accuracy_by_frequency():
    references = ["The cat saw the gnu", "The dog"]
    arms = {"baseline": [Output(["the cat saw a yak", "the cat"])]}
    training = pl.Series(["the cat", "the dog", "the saw", "the a", "the"])
    rows = word_accuracy.by_frequency(references, arms, training)
    assert [(row["group"], row["words"], row["f_measure"]) for row in rows] == [
        ("unseen", 1, 0),
        ("1–4", 3, pytest.approx(2 * 2 / (3 + 4))),
        ("5–19", 3, pytest.approx(2 * 2 / (3 + 2))),
    ]


def test_differences_from_the_reference():
    assert differences("She sees a <b>dog.", "She saw a dog.") == [
        ("She ", False),
        ("sees ", True),
        ("a ", False),
        ("<b>", True),
        ("dog.", False),
    ]
    assert differences("我看猫", "我爱猫") == [("我", False), ("看", True), ("猫", False)]


def run_with(*bleus):
    curve = [
        {"step": 10 * n, "target_tokens": 100 * n, "seconds": n, "dev_bleu": bleu}
        for n, bleu in enumerate(bleus, 1)
    ]
    return SimpleNamespace(record={"seed": 1, "curve": curve})


def test_time_to_the_baseline_charges_scoring_and_admits_never():
    arms = {"baseline": [run_with(5, 10, 15, 20)], "curriculum": [run_with(10, 30, 31, 32)]}
    assert timing.time_to_baseline(arms, scoring=4.5)["relative"] == {
        "step": 0.375,
        "target_tokens": 0.375,
        "seconds": 0.375,
        "seconds_with_scoring": 1.5,
    }
    never = timing.time_to_baseline({**arms, "curriculum": [run_with(1, 2, 3, 19)]}, None)
    assert (never["relative"], never["reached"], never["seeds"][0]["curriculum"]) == (None, 0, None)


def baselines(bleus, losses=(3, 2, 1), schedule="linear", planned=30):
    run = run_with(*bleus)
    for point, loss in zip(run.record["curve"], losses, strict=True):
        point["dev_loss"] = loss
    settings = {"schedule": schedule, "decay": 0.7}
    run.record |= {"epochs": 1, "steps": 30, "budget": {"steps": planned}, "settings": settings}
    return {"baseline": [run]}


@pytest.mark.parametrize(
    "arms, shorter, still_improving",
    [
        (baselines([10, 20, 20.1]), {}, None),  # the falling rate alone would flatten it
        (baselines([10, 20, 20.1], schedule="constant"), {}, False),
        (baselines([10, 20, 20.1], planned=100), {}, False),  # it stopped early, at a high rate
        (baselines([10, 20, 20.1], losses=[3, 1, 2]), {}, False),
        (baselines([10, 20, 20.1]), {0.8: baselines([9, 18, 19])}, True),
        (baselines([10, 20, 20.1]), {0.25: baselines([5, 9, 10])}, None),
        (baselines([10, 20, 25]), {}, True),
        (baselines([10, 20, 25]), {0.5: baselines([10, 20, 25])}, False),  # the decay's own gain
    ],
)
def test_whether_the_baseline_was_still_improving(arms, shorter, still_improving):
    assert timing.baseline_trend(arms, shorter)["still_improving"] is still_improving


@pytest.mark.parametrize("bleus, percent", [([5, 7, 6], 75), ([7, 7, 7], 100), ([1, 2, 3], 30)])
def test_the_best_trial_wins_and_a_tie_keeps_more(tmp_path, bleus, percent):
    trials = {kept: tmp_path / f"{kept}.json" for kept in (100, 75, 30)}
    for path, bleu in zip(trials.values(), bleus, strict=True):
        curve = [{"dev_bleu": bleu}, {"dev_bleu": 0}]
        write_json(path, {"curve": curve, "train_seconds": 1, "dev_seconds": 1, "seed": 1})
    assert best_percent(trials) == percent
