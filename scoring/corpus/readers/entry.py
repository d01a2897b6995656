"""Reads one entry of a corpus, whatever its format, into pairs of one-line sentences."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import polars as pl

from gradatim.scoring.corpus.fetch.archives import Source, is_archive
from gradatim.scoring.corpus.languages import find_languages
from gradatim.scoring.corpus.readers.aligned import has_plain_lines, read_aligned
from gradatim.scoring.corpus.readers.delimited import read_delimited
from gradatim.scoring.corpus.readers.pairs import INVALID_BYTES
from gradatim.scoring.corpus.readers.parquet import read_parquet
from gradatim.scoring.corpus.readers.records import read_json_lines
from gradatim.scoring.corpus.readers.segments import has_segments
from gradatim.scoring.corpus.readers.spreadsheet import read_spreadsheet
from gradatim.scoring.corpus.readers.text import INVALID, LINE_LIMIT, TextFile, over_limit
from gradatim.scoring.corpus.readers.tmx import read_tmx
from gradatim.scoring.corpus.settings import Entry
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
    "tmx": "tmx",
}
_NOT_DATA = re.compile(r"(?i)(^|/)(_|readme|licen[cs]e)[^/]*$")
_BREAKS = "\t\n\r\x0b\x0c\x1c\x1d\x1e\x85\u2028\u2029"


@dataclass(frozen=True)
class Reading:
    origin: str
    is_two_files: bool
    is_by_line: bool  # whether a pair has a line or a row to itself, as it need not in XML
    unescape: bool
    blocks: Iterator[pl.DataFrame]  # yet to be made `tidy`


def read_entry(entry: Entry, languages: tuple[str, str], paths: Mapping[str, Path]) -> Reading:
    """Starts reading an entry. `paths` gives the file on disk for each of its locations."""
    sources = _sources(entry, languages, paths)
    origin, is_two_files = str(sources[0]), len(sources) == 2
    found, is_by_line = (
        _two_files(sources, entry, languages)
        if is_two_files
        else (_one_file(sources[0], entry, languages), _format(sources[0], entry) != "tmx")
    )
    blocks = rechunked(filter(len, found), BLOCK_ROWS)
    if (first := next(blocks, None)) is None:
        raise InputError(f"{' and '.join(map(str, sources))}: empty, 0 pairs read.")
    return Reading(
        origin,
        is_two_files,
        is_by_line,
        unescape=is_two_files if entry.unescape is None else entry.unescape,
        blocks=(block.with_columns(origin=pl.lit(origin)) for block in chain([first], blocks)),
    )


def line_based_files(
    entry: Entry, languages: tuple[str, str], paths: Mapping[str, Path]
) -> list[TextFile]:
    """The entry's files if removing a pair's lines from them removes just that pair, and else none."""
    sources = _sources(entry, languages, paths)
    if len(sources) == 2:
        sides = zip(sources, languages, strict=True)
        files = [TextFile.of(source, entry.encoding, (language,)) for source, language in sides]
        return files if all(map(has_plain_lines, files)) else []
    if _format(sources[0], entry) not in ("csv", "jsonl"):
        return []
    file = TextFile.of(sources[0], entry.encoding, languages)
    is_array = _format(sources[0], entry) == "jsonl" and file.start.lstrip().startswith("[")
    return [] if is_array else [file]


def _sources(entry: Entry, languages: tuple[str, str], paths: Mapping[str, Path]) -> list[Source]:
    sources = [Source(paths[name], name, member) for name, member in entry.files(languages)]
    found = [member for source in sources for member in _data_in(source, languages)]
    if len(sources) == len(found) or entry.file:
        return found
    # Both languages name one archive.
    if sources[0] == sources[1]:
        return found[:2]
    raise InputError(
        f"{sources[0]} and {sources[1]} must hold one file each. Name members with `archive`."
    )


def _data_in(source: Source, languages: tuple[str, str]) -> list[Source]:
    """Returns the file itself or, of an archive, its one data file or the two named for the languages."""
    if source.member or not is_archive(source.path.name):
        return [source]
    members = [member for member in source.members() if not _NOT_DATA.search(member.member or "")]
    if places := find_languages(tuple(member.extension for member in members), languages):
        return [members[place] for place in places]
    if len(members) != 1:
        raise InputError(
            f"{source}: cannot tell which of {[member.member for member in members[:12]]} to read. "
            f"Write {{archive: {source}, file: MEMBER}}, or a member under each language."
        )
    return members


def _two_files(
    sources: list[Source], entry: Entry, languages: tuple[str, str]
) -> tuple[Iterator[pl.DataFrame], bool]:
    if sources[0] == sources[1]:
        raise InputError(
            f"{sources[0]} is named for both languages. A table of pairs goes under `file`."
        )
    source, target = (
        TextFile.of(source, entry.encoding, (language,))
        for source, language in zip(sources, languages, strict=True)
    )
    return read_aligned(source, target), not has_segments(source)


def _format(file: Source, entry: Entry) -> str | None:
    return _FORMATS.get(entry.format or file.extension)


def _one_file(file: Source, entry: Entry, languages: tuple[str, str]) -> Iterator[pl.DataFrame]:
    match _format(file, entry):
        case "csv":
            return read_delimited(TextFile.of(file, entry.encoding, languages), entry, languages)
        case "jsonl":
            return read_json_lines(TextFile.of(file, entry.encoding, languages), entry, languages)
        case "parquet":
            return read_parquet(file, entry, languages)
        case "xlsx":
            return read_spreadsheet(file, entry, languages)
        case "tmx":
            return read_tmx(file, entry, languages)
    raise InputError(
        f"{file}: cannot tell the format from the name. Set `format` to csv, tsv, xlsx, jsonl, parquet "
        "or tmx, or name two aligned files under their language codes."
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
