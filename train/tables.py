"""Writes Parquet with PyArrow, since a training host has no Polars."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from scoring.storage import parquet_metadata, written_aside


def write_arrow(table: pa.Table, path: Path, about: Mapping[str, Any] | None = None) -> None:
    with written_aside(path) as scratch:
        pq.write_table(table.replace_schema_metadata(parquet_metadata(about)), scratch)
