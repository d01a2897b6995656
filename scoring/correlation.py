"""How far scores agree."""

import polars as pl


def spearman(columns: pl.DataFrame, names: list[str]) -> dict[str, dict[str, float | None]]:
    """The rank correlation of each of `names` with each column; None where one is constant."""
    ranks = columns.select(pl.all().rank())
    return {
        name: ranks.select(
            pl.corr(name, other).fill_nan(None).alias(other) for other in ranks.columns
        ).row(0, named=True)
        for name in names
    }
