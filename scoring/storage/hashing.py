"""Seeded hashes of text, for samples, splits and ties that do not depend on file order."""

from collections.abc import Iterable
from itertools import chain, repeat
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from gradatim.scoring.storage.blocks import compacted
from gradatim.scoring.storage.files import SIDES
from gradatim.scoring.storage.tables import map_table

BLOCK_ROWS = 5000


def pair_hashes(pairs: pl.DataFrame, purpose: str, seed: int) -> NDArray[np.uint64]:
    joined = pl.concat_str("source", "target", separator="\t")
    return _hashes(pairs, joined, purpose, seed)


def table_hashes(table: Path, purpose: str, seed: int) -> NDArray[np.uint64]:
    blocks = map_table(lambda pairs: pair_hashes(pairs, purpose, seed), table, *SIDES)
    return np.concatenate(list(blocks))


def sample_by_hash(blocks: Iterable[pl.DataFrame], most: int) -> pl.DataFrame:
    """Samples the `most` rows of lowest `hash`, keeping their order. Copies are in or out together."""
    limit, room = np.iinfo(np.uint64).max, most + most // 4
    held: list[pl.DataFrame] = []

    def within_limit(rows: pl.DataFrame) -> pl.DataFrame:
        return compacted(rows.filter(pl.col("hash") <= pl.lit(limit, pl.UInt64)))

    def prune() -> None:
        nonlocal limit
        hashes = np.concatenate([rows["hash"].to_numpy() for rows in held])
        if len(hashes) > most:
            limit = int(np.partition(hashes, most - 1)[most - 1])
            for place, rows in enumerate(held):
                held[place] = within_limit(rows)

    for block in blocks:
        held.append(within_limit(block))
        if sum(map(len, held)) > room:
            prune()
            room = sum(map(len, held)) + most // 4
    prune()
    return pl.concat(held)


def text_hashes(texts: pl.Series, purpose: str, seed: int) -> NDArray[np.uint64]:
    return _hashes(texts.to_frame(), pl.first(), purpose, seed)


def _hashes(rows: pl.DataFrame, text: pl.Expr, purpose: str, seed: int) -> NDArray[np.uint64]:
    """Returns a hash for each row. Hashes for different purposes or seeds are unrelated.

    Polars' own hash may change between its releases, and splits and ranks would change with it.
    """
    salt = xxh3_64_intdigest(f"{purpose} {seed}".encode())
    blocks = (
        block.select(text.cast(pl.Binary)).to_series().to_list()
        for block in rows.iter_slices(BLOCK_ROWS)
    )
    hashes = map(xxh3_64_intdigest, chain.from_iterable(blocks), repeat(salt))
    return np.fromiter(hashes, dtype=np.uint64, count=len(rows))
