"""Parquet tables: flat ones, or Hugging Face's, with the pair under `translation`."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from gradatim.scoring.corpus.fetch.archives import Source, is_packed
from gradatim.scoring.corpus.readers.columns import column_places
from gradatim.scoring.corpus.readers.records import NESTED
from gradatim.scoring.corpus.settings import Entry
from gradatim.scoring.errors import InputError
from gradatim.scoring.storage.files import BLOCK_ROWS

ROW_BYTES = 32  # what even an empty pair costs in memory
# A few bytes of Parquet can repeat a long text millions of times. So a small row group is read with
# its repeats still folded, and measured before it is written out.
SMALL_GROUP_BYTES = 4 << 20


def read_parquet(
    source: Source, entry: Entry, languages: tuple[str, str]
) -> Iterator[pl.DataFrame]:
    try:
        with ExitStack() as stack:
            stored = _seekable(source, stack)
            metadata = pq.read_metadata(stored)
            groups = list(map(metadata.row_group, range(metadata.num_row_groups)))
            size = sum(ROW_BYTES * group.num_rows for group in groups)
            source.check_unpacked_size(size + sum(group.total_byte_size for group in groups))
            names, line = _pair_columns(source, metadata, entry, languages), 1
            for number in range(len(groups)):
                for sides in _batches(stored, metadata, number, names):
                    source.check_unpacked_size(size := size + sum(map(_written_out_bytes, sides)))
                    texts = [
                        pl.Series(_written_out(side)).cast(pl.String).fill_null("")
                        for side in sides
                    ]
                    numbers = pl.int_range(line, line := line + len(texts[0]))
                    yield pl.select(
                        line=numbers,
                        source=texts[0],
                        target=texts[1],
                        reason=pl.lit(None, pl.String),
                    )
    except (pa.ArrowException, OSError, pl.exceptions.PolarsError) as error:
        raise InputError(f"{source} cannot be read as a Parquet table of text: {error}") from error


def _seekable(source: Source, stack: ExitStack) -> Path | IO[bytes]:
    """Returns the file, or an unpacked copy of it, because Parquet is read from its end."""
    if source.member is None and not is_packed(source.path):
        return source.path
    copy = stack.enter_context(TemporaryFile())  # noqa: SIM115
    with source.open() as stream:
        shutil.copyfileobj(stream, copy)
    return copy


def _pair_columns(
    source: Source, metadata: pq.FileMetaData, entry: Entry, languages: tuple[str, str]
) -> list[str]:
    """The dotted paths of the source's and the target's columns."""
    schema, prefix = metadata.schema.to_arrow_schema(), ""
    if NESTED in schema.names and pa.types.is_struct(schema.field(NESTED).type):
        schema, prefix = pa.schema(schema.field(NESTED).type), f"{NESTED}."
    fields = [
        schema.field(place) for place in column_places(str(source), schema.names, entry, languages)
    ]
    for field in filter(lambda field: pa.types.is_nested(field.type), fields):
        raise InputError(f"{source}: the column `{field.name}` holds {field.type}, and not text.")
    return [prefix + field.name for field in fields]


def _batches(
    stored: Path | IO[bytes], metadata: pq.FileMetaData, number: int, names: list[str]
) -> Iterator[list[pa.Array]]:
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
    for batch in file.iter_batches(rows, [number], names):
        table = pa.table(batch).flatten()
        yield [table[name].chunk(0) for name in names]


def _written_out(column: pa.Array) -> pa.Array:
    return column.dictionary_decode() if pa.types.is_dictionary(column.type) else column


def _written_out_bytes(column: pa.Array) -> int:
    if pa.types.is_dictionary(column.type):
        return int(pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0)
    return int(column.nbytes)
