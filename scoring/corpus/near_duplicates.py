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
from rensa import RMinHash

from gradatim.scoring.storage.blocks import parts_by_hash
from gradatim.scoring.storage.files import BLOCK_ROWS, SIDES
from gradatim.scoring.storage.hashing import text_hashes
from gradatim.scoring.storage.tables import map_table, read_table, write_table
from gradatim.scoring.text.words import cased_words

# The least share of their words that two pairs have in common (Jaccard similarity).
SIMILARITY = 0.7
# Four 16-bit values make a band's 64-bit key. Two pairs at the threshold share a band 99% of the time.
BANDS, BAND_VALUES = 16, 4
SIGNATURE_VALUES = BANDS * BAND_VALUES
_SIGNED_ROWS = 5000  # at a time, since rensa hands back lists of Python integers
Signatures = NDArray[np.uint16]


def find_near_duplicates(tables: Mapping[str, Path], output: Path) -> None:
    """Writes each near-duplicate's `id`, `part`, and the id of the earliest pair like it as `original`.

    `tables` are the parts by name. With train first, a dev or test pair's original is in train if it can be.
    """
    pairs = pl.concat(
        read_table(path, "id").with_columns(part=pl.lit(part, pl.Enum(list(tables))))
        for part, path in tables.items()
    )
    output.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryFile(dir=output.parent) as file:
        for path in tables.values():
            for block in map_table(signatures, path, *SIDES):
                file.write(block.data)
        file.flush()
        originals = _originals(np.memmap(file, np.uint16, "r").reshape(-1, SIGNATURE_VALUES))
    rows = np.flatnonzero(originals < np.arange(len(pairs)))
    earlier = pairs[originals[rows]].select(original="id", original_part="part")
    write_table(pairs[rows].hstack(earlier).cast({pl.Enum: pl.String}), output)


def signatures(pairs: pl.DataFrame) -> Signatures:
    """Returns a row of MinHash values for each pair."""
    features = _features(pairs)
    hashes = features["hash"].to_numpy()
    offsets = np.searchsorted(features["row"].to_numpy(), np.arange(len(pairs) + 1))
    found = np.empty((len(pairs), SIGNATURE_VALUES), np.uint16)
    for start in range(0, len(pairs), _SIGNED_ROWS):
        bounds = offsets[start : start + _SIGNED_ROWS + 1].astype(np.uint64)
        digests = RMinHash.digest_matrix_from_flat_token_hashes(
            hashes[bounds[0] : bounds[-1]].copy(), bounds - bounds[0], SIGNATURE_VALUES, 0
        )
        found[start : start + _SIGNED_ROWS] = np.array(digests.to_rows(), np.uint32)
    return found


def _features(pairs: pl.DataFrame) -> pl.DataFrame:
    """Each pair's `row`, in order, with a `hash` for each of its words that is not a name."""
    source, target = (_side_words(pairs[side]) for side in SIDES)
    # A name is capitalised and the same on both sides. All names and numbers count as one word.
    names = source.filter("is_capital").join(target.filter("is_capital"), on="place", how="semi")
    is_masked = pl.col("is_number") | pl.col("place").is_in(names["place"].implode())
    masked = pl.when(is_masked).then(0).otherwise("hash")
    sides = (
        side.select("row", hash=masked ^ pl.lit(salt, pl.UInt64))
        for salt, side in enumerate((source, target))
    )
    return next(sides).merge_sorted(next(sides), "row")


def _side_words(sentences: pl.Series) -> pl.DataFrame:
    """A row for each word of each sentence. `place` is the same for a word on both sides of a pair."""
    found = (
        sentences.to_frame("word")
        .with_row_index("row")
        .with_columns(cased_words(pl.col("word")))
        .explode("word", empty_as_null=False)
    )
    distinct = found.select(pl.col("word").unique())
    about = distinct.with_columns(
        hash=text_hashes(distinct["word"].str.to_lowercase(), "near-duplicates", 0),
        is_capital=pl.col("word").str.contains(r"^\p{Lu}"),
        is_number=pl.col("word").str.contains(r"\p{N}"),
        is_word=pl.col("word").str.contains(r"[\p{L}\p{N}]"),
    )
    found = found.join(about, on="word", maintain_order="left").drop("word")
    # Punctuation counts only in a sentence that has nothing else.
    found = found.filter(pl.col("is_word") | ~pl.col("is_word").any().over("row"))
    return found.with_columns(place=pl.col("hash") ^ pl.col("row"))


def _originals(values: Signatures) -> NDArray[np.uint32]:
    """For each row, the earliest one found to be like it, or else itself."""
    originals = np.arange(len(values), dtype=np.uint32)
    for band in range(BANDS):
        rows, firsts = _bucket_firsts(values.view(np.uint64)[:, band])
        is_earlier = firsts < originals[rows]
        rows, firsts = rows[is_earlier], firsts[is_earlier]
        for start in range(0, len(rows), BLOCK_ROWS):
            some, others = rows[start : start + BLOCK_ROWS], firsts[start : start + BLOCK_ROWS]
            is_alike = (values[some] == values[others]).mean(axis=1) >= SIMILARITY
            originals[some[is_alike]] = others[is_alike]
    return originals


def _bucket_firsts(keys: NDArray[np.uint64]) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    """The rows whose key an earlier row has, and for each the first row with that key."""
    table = pl.DataFrame({"key": np.ascontiguousarray(keys)}).with_row_index("row")
    shared = (
        table.filter(in_part).filter(pl.col("key").is_duplicated())
        for in_part in parts_by_hash(table["key"])
    )
    row, first = pl.col("row"), pl.col("first")
    later = pl.concat(
        some.select(row, first=row.min().over("key")).filter(first < row) for some in shared
    )
    return later["row"].to_numpy(), later["first"].to_numpy()
