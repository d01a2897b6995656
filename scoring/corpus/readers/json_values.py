"""Streams the values of a JSON file: JSON Lines, an array, or an object that wraps an array."""

import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, pairwise
from typing import Any

import ijson  # type: ignore[import-untyped]

from gradatim.scoring.corpus.readers.text import INVALID, LINE_LIMIT, TextFile
from gradatim.scoring.errors import InputError

CHAT_FIELDS = ("messages", "conversations", "conversation")
# An array with a record a line reads as JSON Lines.
_AROUND_RECORDS = " \t\r[],"
# Numbers keep their spelling: 1e5 is a sentence here.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str, strict=False)
_SAMPLE_LINES = 100
_RECORD_LIMIT = 4 * LINE_LIMIT


class Unparsed(str):
    """A line that is not a JSON object."""


def is_json_lines(file: TextFile) -> bool:
    lines = file.head.replace("\r", "\n").split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES]
    filled = [line for line in lines if line.strip(_AROUND_RECORDS)]
    records = [line for line in filled if isinstance(_parsed(line), dict)]
    if file.head.lstrip().startswith("["):
        return len(records) == len(filled)
    if len(filled) == len(records) == 1:  # it may be one object that wraps all the records
        return not _records_prefix(file)
    return not filled or (bool(records) and not filled[0].rstrip().endswith(("{", "[")))


def json_values(file: TextFile) -> Iterator[tuple[int, Any]]:
    """Each record with its line or, if records have no line to themselves, its number."""
    return _by_line(file) if is_json_lines(file) else _streamed(file)


def as_sentence(value: object) -> str | None:
    """A field's text, or None if it holds a list or an object."""
    if not isinstance(value, str):
        return (
            "" if value is None else None if isinstance(value, list | dict | bool) else str(value)
        )
    try:
        value.encode()
    except UnicodeEncodeError:  # JSON can spell half a surrogate pair
        return value.encode(errors="replace").decode() + INVALID
    return value


def _parsed(line: str) -> dict[str, Any] | Unparsed:
    try:
        record = _DECODER.decode(line.strip(_AROUND_RECORDS))
    except ValueError, RecursionError:
        return Unparsed(line)
    return record if isinstance(record, dict) else Unparsed(line)


def _by_line(file: TextFile) -> Iterator[tuple[int, Any]]:
    for first, block in file.blocks():
        for number, line in enumerate(block[:-1].split("\n"), first):
            if line.strip(_AROUND_RECORDS):
                yield number, _parsed(line)


class _Stream:
    """The file as UTF-8 for ijson. It stops at a record that outgrows the limit."""

    def __init__(self, file: TextFile) -> None:
        self._file, self._chunks, self._waiting = file, file.chunks(), memoryview(b"")
        self.record_bytes = 0

    def read(self, size: int) -> bytes:
        if self.record_bytes > _RECORD_LIMIT:
            raise InputError(
                f"{self._file} holds a record over the limit of {_RECORD_LIMIT:,} bytes. "
                "It must be JSON Lines, or an array with a record for each pair."
            )
        self._waiting = self._waiting or memoryview(next(self._chunks, "").encode())
        taken, self._waiting = self._waiting[:size], self._waiting[size:]
        self.record_bytes += len(taken)
        return bytes(taken)


def _streamed(file: TextFile) -> Iterator[tuple[int, Any]]:
    stream, number = _Stream(file), 0
    try:
        values = ijson.items(stream, _records_prefix(file), multiple_values=True)
        for number, value in enumerate(values, 1):
            stream.record_bytes = 0
            yield number, value
    except (ijson.JSONError, UnicodeError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{file} is not valid JSON after {number:,} records: {cause}") from error


def _records_prefix(file: TextFile) -> str:
    """Where the records are, as ijson spells it: in the first array of them, or else at the top."""
    events = islice(ijson.parse(_Stream(file), multiple_values=True), 1000)
    with suppress(ijson.JSONError, UnicodeError):  # reading the records reports it
        for (prefix, event, _), (inner, following, _) in pairwise(events):
            is_wrapped = following == "start_map" and prefix not in CHAT_FIELDS
            if event == "start_array" and (not prefix or is_wrapped):
                return str(inner) if prefix else "item"
    return ""
