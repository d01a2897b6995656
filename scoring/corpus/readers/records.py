"""JSON Lines and Parquet: flat records, or Hugging Face's, with the pair under `translation`."""

import json
import shutil
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from gradatim.scoring.corpus.fetch.archives import Source, is_packed
from gradatim.scoring.corpus.readers.columns import column_places
from gradatim.scoring.corpus.readers.pairs import MALFORMED, Row, in_blocks
from gradatim.scoring.corpus.readers.text import INVALID, TextFile
from gradatim.scoring.corpus.settings import Entry
from gradatim.scoring.errors import InputError
from gradatim.scoring.storage.files import BLOCK_ROWS

NESTED = "translation"
# An array with a record a line reads the same.
_AROUND_RECORDS = " \t[],"
# Numbers keep their spelling: 1e5 is a sentence here.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str, strict=False)


def read_json_lines(
    file: TextFile, entry: Entry, languages: tuple[str, str]
) -> Iterator[pl.DataFrame]:
    lines = file.start.split("\n", 100)[:100]
    shapes = Counter(tuple(record) for record in map(_record, lines) if record)
    if not shapes:
        if any(map(str.strip, lines)):
            raise InputError(f"{file} is not JSON Lines: each line must be one whole object.")
        return iter([])
    labels = max(shapes, key=lambda keys: (shapes[keys], len(keys)))
    source, target = (labels[place] for place in column_places(str(file), labels, entry, languages))
    return in_blocks(_json_rows(file, source, target))


def _record(line: str) -> dict[str, Any]:
    try:
        record = _DECODER.decode(line.strip(_AROUND_RECORDS))
    except ValueError, RecursionError:
        return {}
    if not isinstance(record, dict):
        return {}
    nested = record.get(NESTED)
    return nested if isinstance(nested, dict) else record


def _json_rows(file: TextFile, source_key: str, target_key: str) -> Iterator[Row]:
    for first, block in file.blocks():
        for number, line in enumerate(block[:-1].split("\n"), first):
            record = _record(line)
            source, target = (
                _sentence(record.get(source_key, 0)),
                _sentence(record.get(target_key, 0)),
            )
            if source is not None and target is not None:
                yield number, source, target, None
            elif line.strip(_AROUND_RECORDS):
                yield number, line, "", MALFORMED


def _sentence(value: object) -> str | None:
    if not isinstance(value, str):
        return "" if value is None else None
    try:
        value.encode()
    except UnicodeEncodeError:  # JSON can spell half a surrogate pair
        return value.encode(errors="replace").decode() + INVALID
    return value


def read_parquet(
    source: Source, entry: Entry, languages: tuple[str, str]
) -> Iterator[pl.DataFrame]:
    try:
        file = _parquet_file(source)
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        source.check_unpacked_size(sum(group.total_byte_size for group in groups))
        line = 1
        for batch in file.iter_batches(BLOCK_ROWS):
            block = pl.DataFrame(batch)
            if isinstance(block.schema.get(NESTED), pl.Struct):
                block = block[NESTED].struct.unnest()
            places = column_places(str(source), block.columns, entry, languages)
            sides = [pl.nth(place).cast(pl.String).fill_null("") for place in places]
            numbers = pl.int_range(line, line + len(block))
            yield block.select(
                line=numbers, source=sides[0], target=sides[1], reason=pl.lit(None, pl.String)
            )
            line += len(block)
    except (pa.ArrowException, OSError, pl.exceptions.PolarsError) as error:
        raise InputError(f"{source} cannot be read as a Parquet table of text: {error}") from error


def _parquet_file(source: Source) -> pq.ParquetFile:
    if source.member is None and not is_packed(source.path):
        stored: Path | IO[bytes] = source.path
    else:  # Parquet is read from its end, which a packed stream cannot do
        stored = TemporaryFile()  # noqa: SIM115
        with source.open() as stream:
            shutil.copyfileobj(stream, stored)
    # Buffered, so that one huge row group is not read whole.
    return pq.ParquetFile(stored, pre_buffer=False, buffer_size=1 << 20)
