"""Splits dev and test sets off train, so that no sentence is on both sides of the split."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from numpy.typing import NDArray

from scoring.corpus.clean import KEYS
from scoring.errors import InputError
from scoring.hashing import pair_hashes

# A part's default size: this many pairs, or this share of a small corpus.
DEFAULT_SIZES = {"dev": (2000, 0.05), "test": (4000, 0.1)}
# Sentences such as "Yes." link thousands of pairs in a large corpus, and would swamp a test set.
LARGEST_GROUP_SHARE = 0.05
LARGEST_GROUP_FLOOR = 10


def linked_groups(pairs: pl.DataFrame) -> NDArray[np.int32]:
    """A group number a pair: pairs joined by a chain of shared sources or targets share one."""
    # SciPy takes half a second to import, and a corpus with its own dev and test never needs it.
    from scipy.sparse import coo_array, csgraph

    count = len(pairs)
    sources, targets = (pairs[key].rank("dense").to_numpy() - 1 for key in KEYS)
    links = coo_array(
        (np.ones(count, dtype=bool), (sources, targets + count)), shape=(2 * count, 2 * count)
    )
    groups: NDArray[np.int32] = csgraph.connected_components(links, directed=False)[1][sources]
    return groups


def split_off(pairs: pl.DataFrame, sizes: Mapping[str, int | None], seed: int) -> pl.Series:
    """Each pair's part: `train`, or one of those in `sizes`, where None is the default size.

    `pairs` must have their sentence keys.
    """
    membership = pl.DataFrame(
        {"group": linked_groups(pairs), "order": pair_hashes(pairs, "split", seed)}
    )
    groups = membership.group_by("group").agg(pl.len(), pl.min("order"))
    # A minimum is smaller in large groups, which would favour them. Its low bits are not.
    groups = groups.sort(pl.col("order") % 2**32, "order")
    parts = pl.repeat("train", len(pairs), eager=True).alias("part")
    for part, size in sizes.items():
        most, share = DEFAULT_SIZES[part]
        wanted = size or max(1, min(most, round(share * len(pairs))))
        # From opposite ends, so that resizing one part never moves pairs into the other.
        line = groups.reverse() if part == "dev" else groups
        small = line.filter(pl.col("len") <= max(LARGEST_GROUP_FLOOR, LARGEST_GROUP_SHARE * wanted))
        chosen = small.filter(pl.col("len").cum_sum() - pl.col("len") < wanted)
        groups = groups.join(chosen, on="group", how="anti", maintain_order="left")
        if chosen["len"].sum() < wanted or groups.is_empty():
            raise InputError(
                f"cannot split a {part} set of {wanted:,} off {len(pairs):,} pairs: too few of them "
                f"share no sentence with the rest. Lower split.{part}, or give a {part} set."
            )
        parts.scatter(membership["group"].is_in(chosen["group"].implode()).arg_true(), part)
    return parts
