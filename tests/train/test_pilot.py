import numpy as np
import polars as pl
import pytest

from gradatim.scoring.errors import InputError
from gradatim.scoring.scorers.running import score
from gradatim.scoring.scorers.settings import Pilot
from gradatim.train import pilot


def scored(pairs, folder, **options):
    pairs.write_parquet(folder / "pieces.parquet")
    score(
        folder / "pieces.parquet", folder / "scores.parquet", Pilot(precision="float32", **options)
    )
    return pl.read_parquet(folder / "scores.parquet")


def test_misaligned_pairs_are_hardest_however_often_they_repeat(shards, tmp_path, monkeypatch):
    monkeypatch.setitem(pilot.PRESETS, "tiny", pilot.PRESETS["micro"])
    pairs = pl.read_parquet(shards.parent / "pieces.parquet")
    wrong = pairs[:50].with_columns(pairs["target_ids"][500:550])
    table = scored(pl.concat([wrong, *[wrong[:1]] * 50, pairs[50:]]), tmp_path, steps=120)
    difficulty = table["difficulty"].to_numpy()
    assert (difficulty[:100] > np.quantile(difficulty[100:], 0.9)).mean() > 0.9
    assert difficulty[50:100] == pytest.approx(difficulty[0], abs=1e-3)


def test_both_directions_and_sums(shards, tmp_path):
    pairs = pl.read_parquet(shards.parent / "pieces.parquet")[:40]
    means = scored(pairs, tmp_path, steps=2, side="both")
    assert means["difficulty"].equals(means["source_score"] + means["target_score"])
    sums = scored(pairs, tmp_path, steps=2, side="source", reduce="sum")
    expected = means["source_score"] * (pairs["source_ids"].list.len() + 1)
    assert sums["difficulty"].to_list() == pytest.approx(expected.to_list())
    with pytest.raises(InputError, match="more distinct pairs"):
        scored(pl.concat([pairs[:1]] * 5), tmp_path)
