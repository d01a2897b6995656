"""Picks the pairs that show what a scorer finds easy and hard."""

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
