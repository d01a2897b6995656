"""Parquet tables in and out of Polars."""

import json
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import polars as pl

from scoring.storage import parquet_metadata, written_aside

SIDES = ("source", "target")
PAIR_COLUMNS = ("id", *SIDES, "origin", "line")
_Result = TypeVar("_Result")


def on_both_sides(work: Callable[[pl.Series], _Result], pairs: pl.DataFrame) -> list[_Result]:
    """Polars runs a string function on one core, so the two sides go side by side."""
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        return list(pool.map(work, (pairs[side] for side in SIDES)))


def in_slices(values: pl.Series, size: int) -> list[pl.Series]:
    return [values.slice(start, size) for start in range(0, len(values), size)]


def scan_table(path: Path) -> pl.LazyFrame:
    # Brackets and stars in a path are part of its name.
    return pl.scan_parquet(path, glob=False)


def read_table(path: Path, *columns: str) -> pl.DataFrame:
    return scan_table(path).select(columns or pl.all()).collect()


def stored_metadata(path: Path) -> dict[str, Any]:
    """What gradatim noted in a table; nothing, if another program wrote it."""
    with path.open("rb") as stream:
        about: dict[str, Any] = json.loads(pl.read_parquet_metadata(stream).get("gradatim", "{}"))
    return about


def write_table(
    table: pl.DataFrame | pl.LazyFrame, path: Path, about: Mapping[str, Any] | None = None
) -> None:
    with written_aside(path) as scratch:
        table.lazy().sink_parquet(scratch, compression="lz4", metadata=parquet_metadata(about))
