"""JSON Lines: flat records, or Hugging Face's, with the pair under `translation`."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

import polars as pl

from gradatim.scoring.corpus.readers.columns import column_places
from gradatim.scoring.corpus.readers.pairs import MALFORMED, Row, in_blocks
from gradatim.scoring.corpus.readers.text import INVALID, TextFile
from gradatim.scoring.corpus.settings import Entry
from gradatim.scoring.errors import InputError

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
