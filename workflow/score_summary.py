"""What `show` and the reports say of scores: easy and hard pairs, and how scorers agree."""

import polars as pl


def easy_medium_hard(table: pl.DataFrame, column: str, count: int) -> dict[str, pl.DataFrame]:
    order = table[column].arg_sort(nulls_last=True)[: table[column].count()]
    middle = max(0, (len(order) - count) // 2)
    rows = {
        "easiest": order.head(count),
        "middle": order.slice(middle, count),
        "hardest": order.tail(count),
    }
    return {name: table[some] for name, some in rows.items()}


def spearman(columns: pl.DataFrame, names: list[str]) -> dict[str, dict[str, float | None]]:
    """The rank correlation of each of `names` with each column; None where one is constant."""
    ranks = columns.select(pl.all().rank())
    return {
        name: ranks.select(
            pl.corr(name, other).fill_nan(None).alias(other) for other in ranks.columns
        ).row(0, named=True)
        for name in names
    }
