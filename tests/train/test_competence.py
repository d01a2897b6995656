import json
import math
from dataclasses import replace

import polars as pl
import pytest
import torch

from gradatim.scoring.curriculum.pacing import Pacing
from gradatim.scoring.curriculum.shard_folder import ShardFolder
from gradatim.scoring.storage.files import read_json
from gradatim.scoring.text.word_counts import count_words
from gradatim.train.engine.competence import earned_competence
from gradatim.train.engine.identity import RunIdentity
from gradatim.train.engine.run import train_run
from gradatim.train.engine.validation import Validation, has_stalled


def test_norm_pacing_against_written_out_values(model):
    earned = earned_competence(Pacing(initial=0.1, follows="norm"), model, None, None)
    assert earned() == pytest.approx(0.1)
    for factor, expected in [(2, math.sqrt(0.99 / 2.5 + 0.01)), (2, 1), (0.1, 0.1)]:
        with torch.no_grad():
            model.embedding.weight *= factor
        assert earned() == pytest.approx(expected)


def test_perplexity_pacing_is_the_goal_over_the_present_perplexity():
    points = [(100, 10, 3.0), (200, 26, 2.5), (300, 28, 1.5), (400, 30, 1.0)]
    curve = [dict(zip(["step", "dev_bleu", "probe_loss"], point, strict=True)) for point in points]
    losses = iter([2 + math.log(4), 1.9])  # T is 250, where the loss was 2
    earned = earned_competence(
        Pacing(follows="perplexity"), None, lambda: next(losses), {"curve": curve}
    )
    assert [earned(), earned()] == pytest.approx([0.25, 1])


@pytest.fixture(scope="module")
def baseline(shards, tmp_path_factory, brief):
    folder = tmp_path_factory.mktemp("plain")
    settings = replace(brief, steps=95, width=32, embedding_learning_rate=0.05)
    train_run(shards, folder, settings, Pacing(), 1)
    return settings, folder / "run.json"


@pytest.mark.parametrize("follows", ["perplexity", "norm"])
@pytest.mark.parametrize("learns", [True, False])
def test_competence_never_falls_and_reaches_one(shards, tmp_path, baseline, follows, learns):
    settings, record = baseline
    if not learns:
        settings = replace(settings, learning_rate=1e-9, embedding_learning_rate=1e-9)
    pacing = Pacing(initial=0.01, steps=90, follows=follows)
    train_run(shards, tmp_path, settings, pacing, 1, record)
    competence = pl.read_parquet(tmp_path / "served.parquet")["competence"]
    assert competence.is_sorted() and (competence[0], competence[90]) == (0.01, 1)
    floor = (0.01 + 0.99 * pl.int_range(95, eager=True) / 90).clip(upper_bound=1)
    lead = (competence - floor)[10:].max()
    assert lead > 0.03 if learns else lead == pytest.approx(0)


def test_dev_loss_is_also_taken_on_the_admitted_pairs(shards, tmp_path, brief):
    dev = pl.read_parquet(shards / "held-out/dev.parquet")
    agreement = pl.corr(pl.lit(count_words(dev["source"])), "percentile", method="spearman")
    assert dev.select(agreement).item() > 0.9 and dev["percentile"].is_between(0, 1).all()
    train_run(shards, tmp_path, replace(brief, steps=40), Pacing(1, 0.1, 39), 1)
    early, late = read_json(tmp_path / "run.json")["curve"]
    assert early["competence"] < 1 and early["dev_loss_admitted"] < early["dev_loss"]
    assert late["dev_loss_admitted"] == pytest.approx(late["dev_loss"])


@pytest.mark.parametrize(
    "bleus, losses, stalled",
    [
        ([5, 9, 8, 9], [3, 2, 2, 2.5], True),
        ([5, 9, 8, 9.1], [3, 2, 2, 2.5], False),
        ([0, 0, 0, 0], [8, 7, 6, 5], False),
        ([5, 4], [2, 3], False),
    ],
)
def test_stalling(bleus, losses, stalled):
    curve = [{"dev_bleu": bleu, "dev_loss": loss} for bleu, loss in zip(bleus, losses, strict=True)]
    assert has_stalled(curve, patience=2) == stalled


def test_a_baseline_in_sentences_that_stops_early_sets_the_others_tokens(
    shards, tmp_path, brief, monkeypatch
):
    measure = Validation.measure
    monkeypatch.setattr(
        Validation, "measure", lambda *both: measure(*both) | {"dev_bleu": 5, "dev_loss": 1}
    )
    settings = replace(
        brief, steps=50, evaluations=10, patience=2, batch_tokens=None, batch_sentences=20
    )
    train_run(shards, tmp_path / "plain", settings, Pacing(), 1)
    train_run(
        shards, tmp_path / "paced", settings, Pacing(1, 0.01, 40), 1, tmp_path / "plain/run.json"
    )
    plain, paced = (read_json(tmp_path / name / "run.json") for name in ("plain", "paced"))
    assert plain["steps"] == paced["steps"] == 15 and paced["budget"]["steps"] == 50
    assert 0 <= paced["target_tokens"] - plain["target_tokens"] < 12


def test_a_run_follows_a_users_function_and_is_named_for_its_values(shards, tmp_path, brief):
    settings = replace(brief, steps=8)

    def identity(file, window):
        (tmp_path / file).write_text(f"def band(update, steps): return {window}")
        pacing = Pacing.named(f"{tmp_path / file}:band", 0.01, steps=None)
        return RunIdentity.of(ShardFolder(shards), settings, pacing, 1, None)

    first = identity("a.py", "(0.9, 1) if update < steps else (0, 0.1)")
    train_run(shards, tmp_path, settings, first.pacing, 1)
    served = pl.read_parquet(tmp_path / "served.parquet")
    assert served["mean_percentile"][:4].min() > 0.9 and served["max_percentile"][4:].max() <= 0.1
    assert RunIdentity.from_record(read_json(tmp_path / "run.json"), None).key() == first.key()
    assert identity("b.py", "[(0.9, 1.0), (0.0, 0.1)][update > 3]").key() == first.key()
    assert identity("a.py", "(0.9, 1) if update < 4 else (0, 0.1 + update // 7 / 9)").key() != (
        first.key()
    )


def test_the_pacings_of_earlier_releases_name_a_run_as_they_did(shards, brief):
    key = RunIdentity.of(ShardFolder(shards), brief, Pacing(2, 0.01, 9), 1, None).key()
    expected = {"power": 2, "initial": 0.01, "steps": 9, "follows": "time", "final": 1}
    assert json.loads(key)["pacing"] == expected
