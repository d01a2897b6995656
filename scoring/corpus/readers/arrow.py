"""Arrow files, as Hugging Face's `save_to_disk` writes them, and the columns of any Arrow table."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from gradatim.scoring.corpus.fetch.archives import Source
from gradatim.scoring.corpus.readers.columns import column_places, with_checked_roles
from gradatim.scoring.corpus.readers.json_values import CHAT_FIELDS
from gradatim.scoring.corpus.readers.records import NESTED
from gradatim.scoring.corpus.settings import Entry
from gradatim.scoring.errors import InputError
from gradatim.scoring.storage.files import BLOCK_ROWS

ROW_BYTES = 32  # what even an empty pair costs in memory
ARROW_ERRORS = (pa.ArrowException, OSError, pl.exceptions.PolarsError)
_FILE_MAGIC = b"ARROW1"  # the stream format has none


class PairColumns:
    """The source's and the target's columns in a schema: flat, or under `translation`."""

    def __init__(
        self, source: Source, schema: pa.Schema, entry: Entry, languages: tuple[str, str]
    ) -> None:
        self._source, self._entry, self._languages = source, entry, languages
        prefix = ""
        if NESTED in schema.names and pa.types.is_struct(schema.field(NESTED).type):
            schema, prefix = pa.schema(schema.field(NESTED).type), f"{NESTED}."
        if any(field.name in CHAT_FIELDS and pa.types.is_nested(field.type) for field in schema):
            raise InputError(f"{source} holds chat records, which are read only from JSON.")
        self._labels = schema.names
        places = column_places(str(source), schema.names, entry, languages)
        fields = [schema.field(place) for place in places]
        for field in filter(lambda field: pa.types.is_nested(field.type), fields):
            raise InputError(
                f"{source}: the column `{field.name}` holds {field.type}, and not text."
            )
        self.paths = [prefix + field.name for field in fields]

    def pairs(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pl.DataFrame]:
        blocks, name = self._blocks(batches), str(self._source)
        return with_checked_roles(blocks, name, self._labels, self._entry, self._languages)

    def _blocks(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pl.DataFrame]:
        line, size = 1, 0
        for batch in filter(len, batches):
            table = pa.table(batch).flatten()
            sides = [table[path].chunk(0) for path in self.paths]
            size += ROW_BYTES * len(batch) + sum(map(_written_out_bytes, sides))
            self._source.check_unpacked_size(size)
            source, target = (
                pl.Series(_written_out(side)).cast(pl.String).fill_null("") for side in sides
            )
            numbers = pl.int_range(line, line := line + len(batch))
            yield pl.select(
                line=numbers, source=source, target=target, reason=pl.lit(None, pl.String)
            )


def read_arrow(source: Source, entry: Entry, languages: tuple[str, str]) -> Iterator[pl.DataFrame]:
    try:
        with ExitStack() as stack:
            schema, batches = opened_batches(source, stack)
            blocks = (
                batch.slice(start, BLOCK_ROWS)
                for batch in batches
                for start in range(0, len(batch), BLOCK_ROWS)
            )
            yield from PairColumns(source, schema, entry, languages).pairs(blocks)
    except ARROW_ERRORS as error:
        raise InputError(f"{source} cannot be read as an Arrow table of text: {error}") from error


def opened_batches(source: Source, stack: ExitStack) -> tuple[pa.Schema, Iterable[pa.RecordBatch]]:
    stored = stack.enter_context(source.seekable())
    is_file = stored.read(len(_FILE_MAGIC)) == _FILE_MAGIC
    stored.seek(0)
    if is_file:
        reader = pa.ipc.open_file(stored)
        return reader.schema, map(reader.get_batch, range(reader.num_record_batches))
    reader = pa.ipc.open_stream(stored)
    return reader.schema, reader


def _written_out(column: pa.Array) -> pa.Array:
    return column.dictionary_decode() if pa.types.is_dictionary(column.type) else column


def _written_out_bytes(column: pa.Array) -> int:
    if pa.types.is_dictionary(column.type):
        return int(pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0)
    return int(column.nbytes)
