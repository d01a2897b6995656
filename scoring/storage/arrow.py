"""Writes Parquet with PyArrow, since a training host has no Polars."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from gradatim.scoring.storage.files import atomic_path, parquet_metadata


def write_arrow(table: pa.Table, path: Path) -> None:
    with atomic_path(path) as scratch:
        pq.write_table(
            table.replace_schema_metadata(parquet_metadata()), scratch, write_page_checksum=True
        )
