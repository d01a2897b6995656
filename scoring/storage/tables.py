"""Parquet tables in and out of Polars. Tables of text go a block at a time, since they may not fit."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow.parquet as pq

from gradatim.scoring.storage.blocks import map_in_threads, rechunked
from gradatim.scoring.storage.files import (
    BLOCK_ROWS,
    SIDES,
    atomic_path,
    damaged,
    parquet_metadata,
)

PAIR_COLUMNS = ("id", *SIDES, "origin", "line")
STRETCH_ROWS = 100
# Columns with few distinct values, which Parquet stores well as a dictionary.
_REPETITIVE = ["origin", "reason", *(f"{side}_ids.list.element" for side in SIDES)]


@dataclass(frozen=True)
class Shard:
    """One of `count` jobs. Work is cut up first and then dealt out, so `count` changes no result."""

    number: int = 0
    count: int = 1

    def owns(self, piece_of_work: int) -> bool:
        return piece_of_work % self.count == self.number


WHOLE = Shard()


def scan_table(path: Path) -> pl.LazyFrame:
    # Brackets and stars in a path are part of its name.
    return pl.scan_parquet(path, glob=False)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except pl.exceptions.ComputeError as error:
        raise damaged(path, error) from error


def read_table(path: Path, *columns: str, start: int = 0, rows: int | None = None) -> pl.DataFrame:
    with _reading(path):
        return scan_table(path).select(columns or pl.all()).slice(start, rows).collect()


def row_count(path: Path) -> int:
    with _reading(path):
        return int(scan_table(path).select(pl.len()).collect().item())


def table_blocks(
    path: Path, *columns: str, shard: Shard = WHOLE
) -> Iterator[tuple[int, pl.DataFrame]]:
    """Yields each block of a table, with the index of its first row."""
    for number, start in enumerate(range(0, row_count(path), BLOCK_ROWS)):
        if shard.owns(number):
            yield start, read_table(path, *columns, start=start, rows=BLOCK_ROWS)


def map_table[Result](
    work: Callable[[pl.DataFrame], Result], path: Path, *columns: str
) -> Iterator[Result]:
    return map_in_threads(work, (block for _, block in table_blocks(path, *columns)))


def sample_rows(path: Path, *columns: str) -> pl.DataFrame:
    """About a thousand rows from all parts of a table, without reading all of a large one."""
    count = row_count(path)
    stretches = (
        read_table(path, *columns, start=start, rows=STRETCH_ROWS)
        for start in range(0, count, max(STRETCH_ROWS, count // 10))
    )
    return pl.concat(stretches)


def stored_metadata(path: Path) -> dict[str, Any]:
    """What gradatim noted in a table; nothing, if another program wrote it."""
    with _reading(path), path.open("rb") as stream:
        about: dict[str, Any] = json.loads(pl.read_parquet_metadata(stream).get("gradatim", "{}"))
    return about


def write_table(table: pl.DataFrame, path: Path, about: Mapping[str, Any] | None = None) -> None:
    write_blocks([table], path, about)


def write_blocks(
    blocks: Iterable[pl.DataFrame], path: Path, about: Mapping[str, Any] | None = None
) -> None:
    """Writes blocks as one table. There must be at least one block, if only an empty one."""
    with atomic_path(path) as scratch, ExitStack() as stack:
        writer = None
        for block in rechunked(blocks, BLOCK_ROWS):
            table = block.to_arrow().replace_schema_metadata(parquet_metadata(about))
            writer = writer or stack.enter_context(
                pq.ParquetWriter(
                    scratch,
                    table.schema,
                    compression="lz4",
                    use_dictionary=_REPETITIVE,
                    write_statistics=["id", "percentile"],
                    write_page_checksum=True,
                )
            )
            writer.write_table(table)
