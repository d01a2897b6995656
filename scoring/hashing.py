"""Seeded hashes of text: the project's source of order that owes nothing to file order."""

from itertools import chain, repeat

import numpy as np
import polars as pl
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

BLOCK_ROWS = 5000


def pair_hashes(pairs: pl.DataFrame, purpose: str, seed: int) -> NDArray[np.uint64]:
    joined = pl.concat_str("source", "target", separator="\t")
    return _hashes(pairs, joined, purpose, seed)


def text_hashes(texts: pl.Series, purpose: str, seed: int) -> NDArray[np.uint64]:
    return _hashes(texts.to_frame(), pl.first(), purpose, seed)


def _hashes(rows: pl.DataFrame, text: pl.Expr, purpose: str, seed: int) -> NDArray[np.uint64]:
    """A hash a row. Hashes for different purposes or seeds are unrelated.

    Polars' own hash may change between its releases, and splits and ranks would change with it.
    """
    salt = xxh3_64_intdigest(f"{purpose} {seed}".encode())
    blocks = (
        block.select(text.cast(pl.Binary)).to_series().to_list()
        for block in rows.iter_slices(BLOCK_ROWS)
    )
    hashes = map(xxh3_64_intdigest, chain.from_iterable(blocks), repeat(salt))
    return np.fromiter(hashes, dtype=np.uint64, count=len(rows))
