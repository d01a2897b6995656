"""Applies a costly search or rewrite to only the few sentences that need it."""

from collections.abc import Callable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gradatim.scoring.text.utf8 import Bytes, bytes_of

Screen = Callable[[Bytes], NDArray[np.bool_]]


def matching_rows(texts: pl.Series, pattern: str, screen: Screen | None = None) -> pl.Series:
    """The numbers of the rows that hold the pattern.

    Comparing bytes is ten times as fast as a pattern. So a `screen` may be given, which takes all the
    text's bytes and marks at least one in every match. Rows with no mark are not searched.
    """
    if screen is None:
        return texts.str.contains(pattern).arg_true()
    values, offsets = bytes_of(texts)
    is_marked = np.logical_or.reduceat(np.append(screen(values), False), offsets[:-1])
    rows = pl.Series(is_marked).arg_true()
    return rows.filter(texts.gather(rows).str.contains(pattern))


def rewrite_matching(
    texts: pl.Series,
    pattern: str,
    rewrite: Callable[[pl.Series], pl.Series],
    screen: Screen | None = None,
) -> pl.Series:
    rows = matching_rows(texts, pattern, screen)
    if rows.is_empty():
        return texts
    return texts.clone().scatter(rows, rewrite(texts.gather(rows)))
