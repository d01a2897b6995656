"""Parquet tables: flat ones, or Hugging Face's, with the pair under `translation`."""

from collections.abc import Iterator
from itertools import chain
from typing import IO

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from gradatim.scoring.corpus.fetch.archives import Source
from gradatim.scoring.corpus.readers.arrow import ARROW_ERRORS, ROW_BYTES, PairColumns
from gradatim.scoring.corpus.settings import Entry
from gradatim.scoring.errors import InputError
from gradatim.scoring.storage.files import BLOCK_ROWS

# A few bytes of Parquet can repeat a long text millions of times. So a small row group is read with
# its repeats still folded, and measured before it is written out.
SMALL_GROUP_BYTES = 4 << 20


def read_parquet(
    source: Source, entry: Entry, languages: tuple[str, str]
) -> Iterator[pl.DataFrame]:
    try:
        with source.seekable() as stored:
            metadata = pq.read_metadata(stored)
            groups = list(map(metadata.row_group, range(metadata.num_row_groups)))
            size = sum(ROW_BYTES * group.num_rows for group in groups)
            source.check_unpacked_size(size + sum(group.total_byte_size for group in groups))
            columns = PairColumns(source, metadata.schema.to_arrow_schema(), entry, languages)
            yield from columns.pairs(
                chain.from_iterable(
                    _batches(stored, metadata, number, columns.paths)
                    for number in range(len(groups))
                )
            )
    except ARROW_ERRORS as error:
        raise InputError(f"{source} cannot be read as a Parquet table of text: {error}") from error


def _batches(
    stored: IO[bytes], metadata: pq.FileMetaData, number: int, names: list[str]
) -> Iterator[pa.RecordBatch]:
    """The named columns of one row group, a block at a time."""
    group = metadata.row_group(number)
    chunks = [
        each for each in map(group.column, range(group.num_columns)) if each.path_in_schema in names
    ]
    is_small = sum(chunk.total_compressed_size for chunk in chunks) < SMALL_GROUP_BYTES
    folded = [each.path_in_schema for each in chunks if is_small and each.has_dictionary_page]
    # Text that is stored as differences from the row before cannot stay folded.
    is_delta = is_small and any("DELTA_BYTE_ARRAY" in chunk.encodings for chunk in chunks)
    rows = max(1, (1 << 28) // max(1, group.total_byte_size)) if is_delta else BLOCK_ROWS
    file = pq.ParquetFile(
        stored,
        metadata=metadata,
        read_dictionary=folded,
        pre_buffer=False,  # so that one huge row group is not read whole
        buffer_size=1 << 20,
        page_checksum_verification=True,
    )
    yield from file.iter_batches(rows, [number], names)
