"""`random`: a control that knows nothing about the pair."""

from pathlib import Path

import polars as pl

from scoring.hashing import pair_hashes
from scoring.scorers.settings import Random
from scoring.tables import SIDES, read_table, write_table


def score(table: Path, output: Path, settings: Random) -> None:
    pairs = read_table(table, "id", *SIDES)
    difficulty = pl.Series(pair_hashes(pairs, "random", settings.seed) / 2.0**64)
    write_table(
        pairs.select("id", difficulty=difficulty), output, {"scorer": settings.model_dump()}
    )
