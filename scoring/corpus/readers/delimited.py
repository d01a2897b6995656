"""Reads pairs from CSV and TSV files, and from lines of `source ||| target`."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import TYPE_CHECKING, Literal

import polars as pl

from gradatim.scoring.corpus.readers.columns import (
    SAMPLE_ROWS,
    Cells,
    cell_blocks,
    find_header,
    read_table,
    trimmed,
)
from gradatim.scoring.corpus.readers.text import LINE_LIMIT, TextFile
from gradatim.scoring.corpus.settings import Entry
from gradatim.scoring.errors import InputError

if TYPE_CHECKING:
    from _csv import Reader

SEPARATORS = "\t,;|"
TRIPLE_PIPE = "|||"
_QUOTED_TSV_FIELD = re.compile(r'"(?<![^\t\n]")(?:[^"]++|"")*+"(?=[\t\n])')
csv.field_size_limit(LINE_LIMIT)


def read_delimited(
    file: TextFile, entry: Entry, languages: tuple[str, str]
) -> Iterator[pl.DataFrame]:
    start = file.start
    if not start.strip():
        return iter([])
    separator = entry.separator or _separator(file, start, entry, languages)
    if len(separator) > 1:
        rows = _plain_rows(file, separator)
        first = next(rows)
        sample = [row for row in first.head(50 * SAMPLE_ROWS).rows() if trimmed(row[1])]
        rows = chain([first], rows)
    else:
        quoted = separator != "\t" or _saved_by_spreadsheet(file)
        sample = _sample(start, separator, quoted)
        rows = cell_blocks(_quoted_rows(file, separator)) if quoted else _plain_rows(file, "\t")
    return read_table(str(file), sample[:SAMPLE_ROWS], rows, entry, languages)


def _parser(lines: Iterable[str], separator: str, quoted: bool, strict: bool) -> Reader:
    quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    padded = separator not in "\t "
    return csv.reader(
        lines, delimiter=separator, quoting=quoting, strict=strict, skipinitialspace=padded
    )


def _lines(text: str) -> list[str]:
    return [line + "\n" for line in text[:-1].split("\n")]


def _sample(start: str, separator: str, quoted: bool) -> list[Cells]:
    parser = _parser(_lines(start), separator, quoted, strict=False)
    sample: list[Cells] = []
    line = 1
    with suppress(csv.Error):  # reading the file reports it, with its line
        for cells in islice(parser, 50 * SAMPLE_ROWS):
            if trimmed(cells) and len(sample) < SAMPLE_ROWS:
                sample.append((line, cells))
            line = parser.line_num + 1
    return sample or [(1, [start.partition("\n")[0]])]


def _separator(file: TextFile, start: str, entry: Entry, languages: tuple[str, str]) -> str:
    """The separator that gives a header, or else the most rows of one width."""
    head = "".join(_lines(start[: LINE_LIMIT + 1].rpartition("\n")[0] + "\n")[: 5 * SAMPLE_ROWS])
    lines = [line for line in head.split("\n") if line.strip()]
    # Empty cells between single pipes can spell it too.
    piped = sum(TRIPLE_PIPE in line and "|" not in line.replace(TRIPLE_PIPE, "") for line in lines)
    if 2 * piped > len(lines) and 2 * sum("\t" in line for line in lines) <= len(lines):
        return TRIPLE_PIPE
    samples = {separator: _sample(head, separator, separator != "\t") for separator in SEPARATORS}
    for separator, sample in samples.items():
        if find_header(sample, languages):
            return separator
    regular = {
        separator: max(Counter(len(row) for _, row in sample if len(row) > 1).values(), default=0)
        for separator, sample in samples.items()
    }
    best = [separator for separator, rows in regular.items() if rows == max(regular.values())]
    # Sentences hold commas and semicolons, but hardly ever tabs.
    if "\t" in best or 2 * regular["\t"] > len(samples["\t"]):
        return "\t"
    if len(best) > 1:
        raise InputError(
            f"{file}: '{best[0]}' and '{best[1]}' both split the rows evenly. Set `separator`."
        )
    return best[0]


def _saved_by_spreadsheet(file: TextFile) -> bool:
    """Whether a TSV file's quotes are a spreadsheet's quoting, and not part of its sentences.

    All its quotes must then be in well-quoted fields, and something must show that they were added:
    a doubled quote, every field quoted, or (as Excel does it) just the fields with commas or breaks.
    """
    doubled, all_quoted, by_need, any_quoted = False, True, True, False
    unclosed = ""
    for _, block in file.blocks():
        text = unclosed + block
        fields = _QUOTED_TSV_FIELD.findall(text)
        outside = _QUOTED_TSV_FIELD.sub("", text) if fields else text
        outside, quote, tail = outside.partition('"')
        unclosed = quote + tail  # a field may run on into the next block
        if len(unclosed) > LINE_LIMIT:
            return False
        any_quoted = any_quoted or bool(fields)
        doubled = doubled or any('""' in field[1:-1] for field in fields)
        all_quoted = all_quoted and not outside.strip()
        by_need = (
            by_need
            and "," not in outside
            and all("," in field or "\n" in field for field in fields)
        )
    return any_quoted and not unclosed and (doubled or all_quoted or by_need)


def _plain_rows(file: TextFile, separator: str) -> Iterator[pl.DataFrame]:
    cells = pl.col("text").str.split(separator)
    if len(separator) > 1:
        cells = cells.list.eval(pl.element().str.strip_chars(" "))
    for block in file.lines():
        yield block.select("line", cells=cells)


def _quoted_rows(file: TextFile, separator: str) -> Iterator[Cells]:
    lines = chain.from_iterable(_lines(block) for _, block in file.blocks())
    parser = _parser(lines, separator, quoted=True, strict=True)
    line = 1
    try:
        for cells in parser:
            yield line, cells
            line = parser.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{file}, line {line:,}: a field opens a quote and does not end with it ({error}). "
            'In CSV, a sentence that holds quotes is written as """Yes,"" he said."'
        ) from error
