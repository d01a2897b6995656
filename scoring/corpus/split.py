"""Splits dev and test sets off train, so that no sentence is on both sides of the split."""

from collections.abc import Iterable, Mapping

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gradatim.scoring.corpus.settings import PARTS
from gradatim.scoring.errors import InputError

PART = pl.Enum(PARTS)
# A part's default size: this many pairs, or this share of a small corpus.
DEFAULT_SIZES = {"dev": (2000, 0.05), "test": (4000, 0.1)}
# Sentences such as "Yes." link thousands of pairs in a large corpus, and would swamp a test set.
LARGEST_GROUP_SHARE = 0.05
LARGEST_GROUP_FLOOR = 10
BLOCK_GROUPS = 1_000_000  # at a time, since a large corpus has no room for copies of whole arrays


def linked_groups(keys: Iterable[NDArray[np.uint64]], pairs: int) -> NDArray[np.int32]:
    """Gives each pair a group number. Pairs joined by a chain of shared sentences get the same one.

    `keys` has each side's sentence keys.
    """
    # SciPy takes half a second to import, and a corpus with its own dev and test never needs it.
    from scipy.sparse import coo_array, csgraph

    ends = np.hstack(list(map(_links, keys)))
    links = coo_array((np.ones(ends.shape[1], dtype=bool), ends), shape=(pairs, pairs))
    groups: NDArray[np.int32] = csgraph.connected_components(links, directed=False)[1]
    return groups


def _links(keys: NDArray[np.uint64]) -> NDArray[np.int32]:
    """Links each row to the next row with the same key, as an array of shape [2, links]."""
    rows = np.argsort(keys).astype(np.int32)
    keys = keys[rows]
    is_same = keys[1:] == keys[:-1]
    return np.stack([rows[1:][is_same], rows[:-1][is_same]])


def split_off(
    groups: NDArray[np.int32], hashes: NDArray[np.uint64], sizes: Mapping[str, float | None]
) -> pl.Series:
    """Assigns each pair to `train` or to a part in `sizes`, drawing whole groups by their `hashes`."""
    counts = np.zeros(groups.max() + 1, dtype=np.int32)
    np.add.at(counts, groups, np.int32(1))
    lots = _lots(groups, hashes, len(counts))
    part_of = np.zeros(len(counts), dtype=np.uint8)
    for part, size in sizes.items():
        wanted = _wanted(part, size, len(groups))
        is_open = counts <= max(LARGEST_GROUP_FLOOR, LARGEST_GROUP_SHARE * wanted)
        is_open &= part_of == 0
        # From opposite ends, so that resizing one part never moves pairs into the other.
        first = _first_drawn(lots, is_open, wanted, from_top=part == "dev")
        chosen = first[np.cumsum(counts[first]) - counts[first] < wanted]
        part_of[chosen] = PARTS.index(part)
        if counts[chosen].sum() < wanted or part_of.all():
            raise InputError(
                f"cannot split a {part} set of {wanted:,} off {len(groups):,} pairs: too few of them "
                f"share no sentence with the rest. Lower split.{part}, or give a {part} set."
            )
    # In Polars' own type of index, so that it need not convert them.
    return pl.Series("part", PARTS, PART).gather(pl.Series(part_of[groups].astype(np.uint32)))


def _lots(groups: NDArray[np.int32], hashes: NDArray[np.uint64], count: int) -> NDArray[np.uint64]:
    """Returns a number for each group, which gives its turn in the draw."""
    lowest = np.full(count, np.iinfo(np.uint64).max, dtype=np.uint64)
    np.minimum.at(lowest, groups, hashes)
    # A minimum is smaller in large groups, which would favour them. Its low half is not, and leads.
    for block in np.array_split(lowest, count // BLOCK_GROUPS + 1):
        block[:] = block << np.uint64(32) | block >> np.uint64(32)
    return lowest


def _first_drawn(
    lots: NDArray[np.uint64], is_open: NDArray[np.bool_], count: int, from_top: bool
) -> NDArray[np.intp]:
    """Returns the first `count` open groups, in the order of their lots."""
    drawn, step = np.empty(0, dtype=np.intp), max(count, BLOCK_GROUPS)
    for start in range(0, len(lots), step):
        drawn = np.append(drawn, start + np.flatnonzero(is_open[start : start + step]))
        drawn = drawn[np.argsort(lots[drawn])[:: -1 if from_top else 1][:count]]
    return drawn


def _wanted(part: str, size: float | None, pairs: int) -> int:
    if size is None:
        most, share = DEFAULT_SIZES[part]
        return max(1, min(most, round(share * pairs)))
    return max(1, round(size if size >= 1 else size * pairs))
