"""`rarity`: minus the sum of ln p(word), p being the word's share of its side of the training set."""

from pathlib import Path

import numpy as np
import polars as pl

from scoring.scorers.settings import Rarity, Unit
from scoring.scorers.sides import reduced, score_sides, tokens

# Costs are added as integers. The sum is then the same in any word order, so ties stay ties.
STEPS_PER_NAT = 2**32


def score(table: Path, output: Path, settings: Rarity) -> None:
    def rarity(sentences: pl.Series) -> pl.Series:
        return reduced(_surprisal(sentences, settings.unit), sentences, settings)

    score_sides(rarity, table, output, settings)


def _surprisal(sentences: pl.Series, unit: Unit) -> pl.Series:
    # Streamed, because a word as a string takes many times the memory of its number.
    lists = tokens(unit) if unit == "piece" else tokens(unit).cast(pl.List(pl.Categorical))
    numbered = sentences.to_frame().lazy().select(lists).collect(engine="streaming").to_series()
    types = numbered.explode(empty_as_null=False).to_physical().to_numpy()
    counts = np.bincount(types).clip(min=1)
    costs = np.rint(np.log(max(1, len(types)) / counts) * STEPS_PER_NAT).astype(np.uint64)
    # The running total may wrap around; the differences are still exact.
    running = np.zeros(len(types) + 1, dtype=np.uint64)
    np.cumsum(costs[types], out=running[1:])
    ends = numbered.list.len().cast(pl.Int64).cum_sum().to_numpy()
    return pl.Series(np.diff(running[np.append(0, ends)]) / STEPS_PER_NAT)
