import numpy as np
import polars as pl
import pytest

from gradatim.scoring.errors import InputError
from gradatim.scoring.storage.tables import write_table
from gradatim.train.engine.loop import Trainer
from gradatim.train.engine.resume import ResumeFile
from gradatim.train.pilot import Pilot, scoring
from gradatim.train.presets import PRESETS


@pytest.fixture
def scored(score_table):
    def run(pairs, folder, **options):
        write_table(pairs, folder / "pieces.parquet", {"shifts": {"source": 0, "target": 0}})
        scorer = Pilot(precision="float32", **options)
        return score_table(folder / "pieces.parquet", folder / "scores.parquet", scorer)

    return run


def test_misaligned_pairs_are_hardest_however_often_they_repeat(
    scored, shards, tmp_path, monkeypatch
):
    monkeypatch.setitem(PRESETS, "tiny", PRESETS["micro"])
    pairs = pl.read_parquet(shards.parent / "pieces.parquet")
    wrong = pairs[:50].with_columns(pairs["target_ids"][500:550])
    table = scored(pl.concat([wrong, *[wrong[:1]] * 50, pairs[50:]]), tmp_path, steps=120)
    difficulty = table["difficulty"].to_numpy()
    assert (difficulty[:100] > np.quantile(difficulty[100:], 0.9)).mean() > 0.9
    assert difficulty[50:100] == pytest.approx(difficulty[0], abs=1e-3)


def test_both_directions_and_sums(scored, shards, tmp_path):
    pairs = pl.read_parquet(shards.parent / "pieces.parquet")[:40]
    means = scored(pairs, tmp_path, steps=2, side="both")
    assert means["difficulty"].equals(means["source_score"] + means["target_score"])
    sums = scored(pairs, tmp_path, steps=2, side="source", reduce="sum")
    expected = means["source_score"] * (pairs["source_ids"].list.len() + 1)
    assert sums["difficulty"].to_list() == pytest.approx(expected.to_list())
    with pytest.raises(InputError, match="more distinct pairs"):
        scored(pl.concat([pairs[:1]] * 5), tmp_path)


def test_an_interrupted_pilot_carries_on(scored, shards, tmp_path, monkeypatch):
    pairs = pl.read_parquet(shards.parent / "pieces.parquet")[:300]
    monkeypatch.setattr(scoring, "SCORED_PAIRS", 100)
    monkeypatch.setattr(ResumeFile, "is_affordable", lambda _: True)
    expected, calls = scored(pairs, tmp_path, steps=4), []

    def counted(name, function, fails_at):
        def call(*arguments):
            calls.append(name)
            if calls.count(name) == fails_at:
                raise KeyboardInterrupt
            return function(*arguments)

        return call

    monkeypatch.setattr(Trainer, "update", counted("update", Trainer.update, 7))
    monkeypatch.setattr(scoring, "teacher_force", counted("score", scoring.teacher_force, 3))
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            scored(pairs, tmp_path, steps=4)
    assert scored(pairs, tmp_path, steps=4).equals(expected)
    assert (calls.count("update"), calls.count("score")) == (2 * 4 + 1, 3 * 2 + 1)
