"""The blocks of pairs that every reader yields."""

from collections.abc import Iterable, Iterator
from itertools import islice

import polars as pl

from gradatim.scoring.storage.files import BLOCK_ROWS

# `reason` is set where a row could not be read as a pair.
SCHEMA = pl.Schema(
    {"line": pl.Int64, "source": pl.String, "target": pl.String, "reason": pl.String}
)
MALFORMED, INVALID_BYTES = "malformed", "invalid_bytes"
UNCONFIRMED = "unconfirmed"  # the file itself marks the translation as a draft
OTHER = "other: "  # starts the name of a further column, which some readers add

Row = tuple[int, str, str, str | None]


def in_blocks(rows: Iterable[Row]) -> Iterator[pl.DataFrame]:
    rest = iter(rows)
    while block := list(islice(rest, BLOCK_ROWS)):
        yield pl.DataFrame(list(zip(*block, strict=True)), SCHEMA, orient="col")


def is_blank(text: pl.Expr) -> pl.Expr:
    return ~text.str.contains(r"\S")
