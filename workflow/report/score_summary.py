"""How `gradatim show` and the pages sum up a score."""

import polars as pl

QUANTILES = {"min": 0.0, "10%": 0.1, "median": 0.5, "90%": 0.9, "max": 1.0}
SAMPLE_PAIRS = 200_000  # the most that correlations and histograms look at


def easy_medium_hard(table: pl.DataFrame, column: str, count: int) -> dict[str, pl.DataFrame]:
    order = table[column].arg_sort(nulls_last=True)[: table[column].count()]
    middle = max(0, (len(order) - count) // 2)
    rows = {
        "easiest": order.head(count),
        "middle": order.slice(middle, count),
        "hardest": order.tail(count),
    }
    return {name: table[some] for name, some in rows.items()}
