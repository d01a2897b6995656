"""JSON records: flat ones, Hugging Face's with the pair under `translation`, chats, and single texts."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import batched, islice
from typing import Any

import polars as pl

from gradatim.scoring.corpus.readers.chats import chat_rows, is_chat
from gradatim.scoring.corpus.readers.columns import column_places, with_checked_roles
from gradatim.scoring.corpus.readers.json_values import as_sentence, is_json_lines, json_values
from gradatim.scoring.corpus.readers.pairs import MALFORMED, OTHER, Row, in_blocks
from gradatim.scoring.corpus.readers.references import JOINT
from gradatim.scoring.corpus.readers.text import TextFile
from gradatim.scoring.corpus.settings import Entry
from gradatim.scoring.errors import InputError
from gradatim.scoring.storage.files import BLOCK_ROWS

NESTED = "translation"
SAMPLE_RECORDS = 100
_TEXT_FIELDS = ("text", "sentence", "segment", "content")
_STARTS_RECORDS = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')


def read_records(
    file: TextFile, entry: Entry, languages: tuple[str, str]
) -> tuple[Iterator[pl.DataFrame], bool]:
    """Returns the blocks, and whether each pair has a line to itself."""
    sample, is_by_line = _sample(file), is_json_lines(file)
    if not sample:
        return iter([]), True
    if 2 * sum(map(is_chat, sample)) > len(sample):
        return in_blocks(chat_rows(str(file), sample, json_values(file))), is_by_line
    labels, (source, target) = _pair_keys(file, sample, entry, languages)
    has_lists = any(isinstance(_fields(record).get(target), list) for record in sample)
    blocks = in_blocks(_rows(json_values(file), source, target, has_lists))
    checked = with_checked_roles(blocks, str(file), labels, entry, languages)
    return checked, is_by_line and not has_lists


def other_fields(
    file: TextFile, entry: Entry, languages: tuple[str, str]
) -> Iterator[pl.DataFrame]:
    """Blocks of `line` and, as text, the first records' plain fields that do not hold the pair."""
    sample = [record for record in _sample(file) if isinstance(record, dict)]
    plain = (
        key for record in sample for key, value in record.items() if as_sentence(value) is not None
    )
    names = list(dict.fromkeys(plain))
    if not any(is_chat(record) or _fields(record) is not record for record in sample) and names:
        pair = _pair_keys(file, sample, entry, languages)[1]
        names = [name for name in names if name not in pair]
    schema = {"line": pl.Int64} | {OTHER + name: pl.String for name in names}
    for batch in batched(json_values(file) if names else (), BLOCK_ROWS, strict=False):
        rows = [
            (line, *(as_sentence(record.get(name, {})) for name in names))
            for line, record in batch
            if isinstance(record, dict)
        ]
        yield pl.DataFrame(rows, schema, orient="row")


def _pair_keys(
    file: TextFile, sample: list[Any], entry: Entry, languages: tuple[str, str]
) -> tuple[tuple[str, ...], list[str]]:
    """The keys of a typical record, and those of its source and its target."""
    shapes = Counter(tuple(fields) for fields in map(_fields, sample) if fields)
    if not shapes:
        raise InputError(f"{file} holds no JSON records: each pair must be an object.")
    labels = max(shapes, key=lambda keys: (shapes[keys], len(keys)))
    return labels, [labels[place] for place in column_places(str(file), labels, entry, languages)]


def _sample(file: TextFile) -> list[Any]:
    return [record for _, record in islice(json_values(file), SAMPLE_RECORDS)]


def _fields(record: object) -> dict[str, Any]:
    if isinstance(record, list):
        return {str(place): value for place, value in enumerate(record, 1)}
    if not isinstance(record, dict):
        return {}
    nested = record.get(NESTED)
    return nested if isinstance(nested, dict) else record


def _rows(
    records: Iterable[tuple[int, Any]], source_key: str, target_key: str, has_lists: bool
) -> Iterator[Row]:
    for line, record in records:
        fields = _fields(record)
        source, value = as_sentence(fields.get(source_key, {})), fields.get(target_key, {})
        target = _joined(value) if has_lists and isinstance(value, list) else as_sentence(value)
        if source is not None and target is not None:
            yield line, source, target, None
        else:
            yield line, as_sentence(str(record)) or "", "", MALFORMED


def _joined(translations: list[object]) -> str | None:
    texts = list(map(as_sentence, translations))
    return None if None in texts else JOINT.join(filter(None, texts))


def has_records(file: TextFile) -> bool:
    """Whether a file of one language is JSON, and not lines of text."""
    is_array = file.source.extension == "json" and file.head.lstrip().startswith("[")
    return is_array or bool(_STARTS_RECORDS.match(file.head))


def texts_of_records(file: TextFile) -> Iterator[pl.DataFrame]:
    """Blocks of each record's `line`, `text` and `id`. A record that has no text gives a null."""
    field = _text_field(file)

    def row(line: int, record: Any) -> tuple[int, str | None, str | None]:
        if isinstance(record, dict):
            return line, as_sentence(record.get(field, {})), as_sentence(record.get("id", {}))
        return line, None if field else as_sentence(record), None

    for batch in batched(json_values(file), BLOCK_ROWS, strict=False):
        rows = [row(*numbered) for numbered in batch]
        yield pl.DataFrame(
            rows, {"line": pl.Int64, "text": pl.String, "id": pl.String}, orient="row"
        )


def _text_field(file: TextFile) -> str | None:
    """The field that holds the sentences, or None for an array of bare strings."""
    records = [record for record in _sample(file) if isinstance(record, dict)]
    names = list(dict.fromkeys(name for record in records for name in record))
    others = [name for name in names if name != "id"]
    found = [name for name in names if name.lower() in _TEXT_FIELDS] or others
    if records and len(found) != 1:
        raise InputError(
            f"{file} holds JSON records, and it is not clear which of {names[:8]} is the sentence. "
            "Call that field `text`. Records that hold both languages go under `file`."
        )
    return found[0] if found else None
