"""Seeded hashes of pairs: the project's source of order that owes nothing to file order."""

from itertools import chain, repeat

import numpy as np
import polars as pl
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest


def pair_hashes(pairs: pl.DataFrame, purpose: str, seed: int) -> NDArray[np.uint64]:
    """A hash a pair. Hashes for different purposes or seeds are unrelated.

    Polars' own hash may change between its releases, and splits and ranks would change with it.
    """
    salt = xxh3_64_intdigest(f"{purpose} {seed}".encode())
    joined = pl.concat_str("source", "target", separator="\t").cast(pl.Binary)
    blocks = (block.select(joined).to_series().to_list() for block in pairs.iter_slices(5000))
    hashes = map(xxh3_64_intdigest, chain.from_iterable(blocks), repeat(salt))
    return np.fromiter(hashes, dtype=np.uint64, count=len(pairs))
