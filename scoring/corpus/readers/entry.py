"""Reads one entry of a corpus, whatever its format, into pairs of one-line sentences."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import get_args

import polars as pl

from gradatim.scoring.corpus.fetch.archives import Source, without_secrets
from gradatim.scoring.corpus.readers.aligned import (
    has_a_line_each,
    has_plain_lines,
    not_one_language,
    read_aligned,
)
from gradatim.scoring.corpus.readers.arrow import read_arrow
from gradatim.scoring.corpus.readers.delimited import read_delimited
from gradatim.scoring.corpus.readers.gettext import read_gettext
from gradatim.scoring.corpus.readers.pairs import INVALID_BYTES, OTHER
from gradatim.scoring.corpus.readers.parquet import read_parquet
from gradatim.scoring.corpus.readers.records import read_records
from gradatim.scoring.corpus.readers.references import as_separate_pairs, with_targets_of_all
from gradatim.scoring.corpus.readers.sources import Shard, find_shards
from gradatim.scoring.corpus.readers.spreadsheet import read_spreadsheet
from gradatim.scoring.corpus.readers.subword_marks import find_marks
from gradatim.scoring.corpus.readers.text import INVALID, LINE_LIMIT, TextFile, over_limit
from gradatim.scoring.corpus.readers.xml.documents import read_xml
from gradatim.scoring.corpus.settings import Entry, Format
from gradatim.scoring.errors import InputError
from gradatim.scoring.storage.blocks import rechunked
from gradatim.scoring.storage.files import BLOCK_ROWS, SIDES
from gradatim.scoring.text.entities import unescaped
from gradatim.scoring.text.rewrite import rewrite_matching

_FORMATS = {
    **dict.fromkeys(["csv", "tsv", "tab", "txt"], "csv"),
    **dict.fromkeys(["jsonl", "ndjson", "json"], "jsonl"),
    **dict.fromkeys(["parquet", "pq"], "parquet"),
    **dict.fromkeys(["xlsx", "xlsm"], "xlsx"),
    **dict.fromkeys(["arrow", "arrows", "feather", "ipc"], "arrow"),
    **dict.fromkeys(["tmx", "xliff", "xlf", "sdlxliff", "mxliff", "mqxliff", "xml"], "xml"),
    "po": "po",
}
# In these, an entity that is left after parsing is what the translator wrote.
_VERBATIM_FORMATS = ("xml", "po")
_BREAKS = "\t\n\r\x0b\x0c\x1c\x1d\x1e\x85\u2028\u2029"


@dataclass(frozen=True)
class Reading:
    origin: str
    is_two_files: bool
    is_by_line: bool  # whether a pair has a line or a row to itself, as it need not in XML
    unescape: bool
    blocks: Iterator[pl.DataFrame]  # yet to be made `tidy`
    warnings: list[str] = field(default_factory=list)  # complete once the blocks are read


def read_entry(
    entry: Entry, languages: tuple[str, str], paths: Mapping[str, Path], part: str = "train"
) -> Reading:
    """Starts reading an entry. `paths` gives the file, folder or pattern for each of its locations.

    Several translations of a source are several pairs in train, and one joined target in dev or test.
    """
    shards = find_shards(entry, languages, paths, part)
    is_two_files, is_one = len(shards[0]) > 1, len(shards) == 1
    origin = str(shards[0][0]) if is_one else without_secrets(entry.files(languages)[0][0])
    warnings: list[str] = []

    def started(shard: Shard) -> tuple[Iterator[pl.DataFrame], bool]:
        found, is_by_line = (
            _aligned_files(shard, entry, languages, part)
            if len(shard) > 1
            else read_one_file(shard[0], entry, languages)
        )
        found = (block.drop(pl.selectors.starts_with(OTHER)) for block in found)
        if part == "train" and not is_by_line:
            found = map(as_separate_pairs, found)
        found = _with_subwords_joined(_in_even_blocks(found), origin, warnings)
        return (block.with_columns(origin=pl.lit(str(shard[0]))) for block in found), is_by_line

    first_blocks, is_by_line = started(shards[0])
    later_blocks = (block for shard in shards[1:] for block in started(shard)[0])
    blocks = _in_even_blocks(chain(first_blocks, later_blocks))
    if (first := next(blocks, None)) is None:
        names = " and ".join(map(str, shards[0])) if is_one else origin
        raise InputError(f"{names}: empty, 0 pairs read.")
    is_escaped = is_two_files or format_of(shards[0][0], entry) not in _VERBATIM_FORMATS
    return Reading(
        origin,
        is_two_files,
        is_by_line and is_one,
        unescape=is_escaped if entry.unescape is None else entry.unescape,
        blocks=chain([first], blocks),
        warnings=warnings,
    )


def line_based_files(
    entry: Entry, languages: tuple[str, str], paths: Mapping[str, Path]
) -> list[TextFile]:
    """The entry's files if removing a pair's lines from them removes just that pair, and else none."""
    shard, *others = find_shards(entry, languages, paths, "train")
    if others or len(shard) > 2 or not read_entry(entry, languages, paths).is_by_line:
        return []
    if len(shard) == 2:
        sides = zip(shard, languages, strict=True)
        files = [TextFile.of(source, entry.encoding, (language,)) for source, language in sides]
        return files if all(map(has_plain_lines, files)) else []
    if (format_ := format_of(shard[0], entry)) not in ("csv", "jsonl"):
        return []
    file = TextFile.of(shard[0], entry.encoding, languages)
    return [] if format_ == "jsonl" and file.head.lstrip().startswith("[") else [file]


def _in_even_blocks(blocks: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    return rechunked(filter(len, blocks), BLOCK_ROWS)


def _with_subwords_joined(
    blocks: Iterator[pl.DataFrame], origin: str, warnings: list[str]
) -> Iterator[pl.DataFrame]:
    if (first := next(blocks, None)) is None:
        return
    blocks = chain([first], blocks)
    if marks := find_marks(first):
        blocks = map(marks.undone, blocks)
        warning = (
            f"{origin} was already cut into subwords, with {marks.name} marks. They were joined into "
            "words again. Spaces around punctuation stay, so BLEU may differ from that on raw text."
        )
        warnings += {warning} - set(warnings)
    yield from blocks


def _aligned_files(
    shard: Shard, entry: Entry, languages: tuple[str, str], part: str
) -> tuple[Iterator[pl.DataFrame], bool]:
    if shard[0] == shard[1]:
        raise InputError(
            f"{shard[0]} is named for both languages. A file that holds both goes under `file`."
        )
    for file in shard:
        if format_of(file, entry) in ("parquet", "arrow", "xlsx"):
            raise not_one_language(file)
    source = TextFile.of(shard[0], entry.encoding, languages[:1])
    readings = [
        read_aligned(source, TextFile.of(target, entry.encoding, languages[1:]), part != "train")
        for target in shard[1:]
    ]
    if len(readings) > 1:
        readings = [with_targets_of_all(map(_in_even_blocks, readings))]
    return readings[0], has_a_line_each(source)


def format_of(file: Source, entry: Entry) -> str | None:
    # Only a table of text has a separator.
    return _FORMATS.get(entry.format or file.extension) or (entry.separator and "csv")


def read_one_file(
    file: Source, entry: Entry, languages: tuple[str, str]
) -> tuple[Iterator[pl.DataFrame], bool]:
    """Returns the blocks, and whether each pair has a line or a row to itself."""

    def as_text() -> TextFile:
        return TextFile.of(file, entry.encoding, languages)

    match format_of(file, entry):
        case "csv":
            return read_delimited(as_text(), entry, languages), True
        case "jsonl":
            return read_records(as_text(), entry, languages)
        case "parquet":
            return read_parquet(file, entry, languages), True
        case "arrow":
            return read_arrow(file, entry, languages), True
        case "xlsx":
            return read_spreadsheet(file, entry, languages), True
        case "xml":
            return read_xml(file, entry, languages), False
        case "po":
            return read_gettext(as_text(), entry, languages), False
    raise InputError(
        f"{file}: cannot tell the format from the name. If it is one of {', '.join(get_args(Format))}, "
        "set `format`; lines of `source ||| target` are csv. Files that hold one language each, such "
        "as subtitles, go under their language codes. No other format is read."
    )


def tidy(pairs: pl.DataFrame, unescape: bool) -> pl.DataFrame:
    """Makes each sentence one line, and marks the pairs with bytes that could not be decoded."""
    untidy = f"[{_BREAKS}\ufeff{INVALID}{'&' * unescape}]"
    invalid_rows = []

    def tidied(texts: pl.Series) -> pl.Series:
        for row in (texts.str.len_bytes() > LINE_LIMIT).arg_true():
            raise over_limit(pairs["origin"][row], pairs["line"][row])
        rows = texts.str.contains(untidy).arg_true()
        some = texts.gather(rows)
        invalid_rows.append(rows.filter(some.str.contains(INVALID, literal=True)))
        if unescape:
            some = rewrite_matching(some, "&", unescaped)
        some = on_one_line(some).str.replace_all(INVALID, "\ufffd", literal=True)
        return texts.scatter(rows, some) if len(rows) else texts

    sides = [tidied(pairs[side]) for side in SIDES]
    return pairs.with_columns(
        *sides, pairs["reason"].scatter(pl.concat(invalid_rows), INVALID_BYTES)
    )


def on_one_line(texts: pl.Series) -> pl.Series:
    return texts.str.replace_all(rf"\r\n|[{_BREAKS}]", " ").str.replace_all(
        "\ufeff", "", literal=True
    )
