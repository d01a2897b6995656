"""`reverse`: another scorer's order, hardest first."""

from pathlib import Path

import polars as pl

from gradatim.scoring.scorers.settings import Reverse
from gradatim.scoring.storage.tables import read_table, write_table


def score(table: Path, output: Path, settings: Reverse) -> None:
    scores = read_table(table.parent / "scores" / f"{settings.of}.parquet", "id", "percentile")
    reversed_scores = scores.select("id", difficulty=-pl.col("percentile"))
    write_table(reversed_scores, output, {"scorer": settings.model_dump()})
