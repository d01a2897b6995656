"""`mix`: a weighted mean of other scorers' percentiles, which puts them all on one scale."""

from pathlib import Path

import polars as pl

from gradatim.scoring.scorers.settings import Mix
from gradatim.scoring.storage.tables import read_table, write_table


def score(table: Path, output: Path, settings: Mix) -> None:
    total = sum(settings.weights.values())
    # Every table of scores is in the order of train.parquet.
    shares = (
        read_table(table.parent / "scores" / f"{name}.parquet", "percentile")
        .to_series()
        .alias(name)
        * (weight / total)
        for name, weight in settings.weights.items()
    )
    scores = read_table(table, "id").with_columns(
        difficulty=pl.DataFrame(list(shares)).sum_horizontal()
    )
    write_table(scores, output, {"scorer": settings.model_dump()})
