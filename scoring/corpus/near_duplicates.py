"""Finds pairs that differ from an earlier pair only in numbers, names, case or a few words.

A pair is the set of its words. MinHash estimates how alike two sets are, and locality-sensitive hashing
picks the pairs to compare. The signatures stay on disk; memory holds about 30 bytes a pair.
"""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gradatim.scoring.corpus.signatures import (
    GOLDEN,
    SIGNATURE_VALUES,
    StoredSignatures,
    signatures,
)
from gradatim.scoring.storage.files import BLOCK_ROWS, SIDES
from gradatim.scoring.storage.tables import map_table, read_table, write_blocks

# The least share of their words that two pairs have in common (Jaccard similarity).
SIMILARITY = 0.7
# Four 16-bit values make a band's 64-bit key. Two pairs at the threshold share a band 99% of the time.
BANDS = SIGNATURE_VALUES // 4
COMPARED_PAIRS = 2_000_000  # at a time
Rows = NDArray[np.uint32]


def find_near_duplicates(tables: Mapping[str, Path], output: Path) -> None:
    """Writes each near-duplicate's `id`, `part`, and the id of the earliest pair like it as `original`.

    `tables` are the parts by name. With train first, a dev or test pair's original is in train if it can be.
    """
    output.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryFile(dir=output.parent) as file:
        blocks = (each for path in tables.values() for each in map_table(signatures, path, *SIDES))
        originals = _originals(StoredSignatures(blocks, file))
    pairs = pl.concat(
        read_table(path, "id").with_columns(part=pl.lit(part, pl.Enum(list(tables))))
        for part, path in tables.items()
    ).rechunk()

    def with_originals(rows: NDArray[np.intp]) -> pl.DataFrame:
        earlier = pairs[originals[rows]].select(original="id", original_part="part")
        return pairs[rows].hstack(earlier).cast({pl.Enum: pl.String})

    rows = np.flatnonzero(originals < np.arange(len(pairs), dtype=np.uint32))
    write_blocks(map(with_originals, np.array_split(rows, len(rows) // BLOCK_ROWS + 1)), output)


def _originals(stored: StoredSignatures) -> Rows:
    """For each row, the earliest one found to be like it, or else itself."""
    originals = np.arange(len(stored), dtype=np.uint32)
    for band in range(BANDS):
        firsts = _bucket_firsts(stored, band)
        rows = np.flatnonzero(firsts < originals).astype(np.uint32)
        for start in range(0, len(rows), COMPARED_PAIRS):
            some = rows[start : start + COMPARED_PAIRS]
            is_equal = stored.take(some) == stored.take(firsts[some])
            # As one number a pair, since NumPy is slow to sum along a short axis.
            agreed = np.bitwise_count(np.packbits(is_equal).view(np.uint64))
            alike = some[agreed >= SIMILARITY * SIGNATURE_VALUES]
            originals[alike] = firsts[alike]
    return originals


def _bucket_firsts(stored: StoredSignatures, band: int) -> Rows:
    """For each row, the first that has the same key in this band."""
    # A key's hash goes above its row's number, so that one plain sort groups the rows, in order.
    row_bits = np.uint64((1 << len(stored).bit_length()) - 1)
    keys = np.arange(len(stored), dtype=np.uint64)
    for start, stretch in stored.stretches():
        keys[start : start + len(stretch)] |= stretch.view(np.uint64)[:, band] * GOLDEN & ~row_bits
    keys.sort()
    rows = (keys & row_bits).astype(np.uint32)
    keys |= row_bits
    openings = np.arange(len(stored), dtype=np.uint32)
    openings[1:] *= keys[1:] != keys[:-1]
    del keys
    firsts = np.empty_like(rows)
    firsts[rows] = rows[np.maximum.accumulate(openings, out=openings)]
    return firsts
