"""Applies a costly rewrite to only the few sentences that need it."""

from collections.abc import Callable

import polars as pl


def rewrite_matching(
    texts: pl.Series, pattern: str, rewrite: Callable[[pl.Series], pl.Series]
) -> pl.Series:
    rows = texts.str.contains(pattern).arg_true()
    if rows.is_empty():
        return texts
    return texts.clone().scatter(rows, rewrite(texts.gather(rows)))
