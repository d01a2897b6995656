"""Several translations of one source: more pairs in train, and more references in dev and test.

Readers give them as one `target`, joined by JOINT, so that each pair stays one row of text.
"""

from collections.abc import Iterable, Iterator
from itertools import zip_longest

import polars as pl

from gradatim.scoring.corpus.readers.pairs import is_blank
from gradatim.scoring.curriculum.shard_folder import OTHER_REFERENCES

JOINT = "\ufdd2"  # Unicode sets it aside for a program's own use


def as_separate_pairs(pairs: pl.DataFrame) -> pl.DataFrame:
    if not pairs["target"].str.contains(JOINT, literal=True).any():
        return pairs
    return pairs.with_columns(pl.col("target").str.split(JOINT)).explode("target")


def with_other_references(pairs: pl.DataFrame) -> pl.DataFrame:
    """Leaves the first reference in `target`, and lists the rest. A blank one is no reference."""
    references = pl.col("target").str.split(JOINT)
    filled = references.list.filter(~is_blank(pl.element()))
    return pairs.with_columns(
        filled.list.slice(1).alias(OTHER_REFERENCES),
        target=pl.coalesce(filled.list.first(), references.list.first()),
    )


def with_targets_of_all(readings: Iterable[Iterator[pl.DataFrame]]) -> Iterator[pl.DataFrame]:
    """Joins the targets of entries that have the same sources, in blocks of the same sizes."""
    for blocks in zip_longest(*readings):
        # A reading is shorter if it ends in blank pairs.
        found = [block for block in blocks if block is not None]
        longest = max(found, key=len)
        padded = [pl.concat([block, longest.clear(len(longest) - len(block))]) for block in found]
        yield longest.with_columns(
            target=pl.concat_str(
                [block["target"] for block in padded], separator=JOINT, ignore_nulls=True
            ),
            reason=pl.coalesce(block["reason"] for block in padded),
        )
