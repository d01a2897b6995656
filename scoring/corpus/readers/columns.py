"""Finds the source and target columns of a table, and takes pairs from its rows."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import polars as pl

from gradatim.scoring.corpus.languages import find_languages, find_roles, is_generic_label
from gradatim.scoring.corpus.readers.pairs import MALFORMED, is_blank
from gradatim.scoring.corpus.settings import Entry
from gradatim.scoring.errors import InputError
from gradatim.scoring.storage.files import BLOCK_ROWS

HEADER_SEARCH_ROWS = 20
SAMPLE_ROWS = 200
# A row's line number and its cells.
Cells = tuple[int, Sequence[str]]
# Joins cells on their way to Polars, which splits strings much faster than it takes nested lists.
_JOINT = "\ufdd0"


@dataclass(frozen=True)
class Layout:
    places: tuple[int, int]
    width: int
    header_line: int = 0
    labels: tuple[str, ...] = ()  # of the two sides, if there is a header


class UnnamedColumns(InputError):
    """Nothing says which of a table's `count` columns hold the pair."""

    count = 0


def named_places(labels: Sequence[str], languages: tuple[str, str]) -> tuple[int, int] | None:
    labels = tuple(label.strip() for label in labels)
    return find_languages(labels, languages) or find_roles(labels)


def column_places(
    name: str, labels: Sequence[str], entry: Entry, languages: tuple[str, str]
) -> tuple[int, int]:
    """The source and target among columns with these labels, by `columns` or by the labels."""
    if entry.columns is None:
        places = named_places(labels, languages)
        if places is None:
            error = UnnamedColumns(
                f"{name}: cannot tell which columns are {languages[0]} and {languages[1]} from "
                f"{[label[:40] for label in labels[:8]]}. List the languages in file order, as in "
                f"`columns: [{languages[0]}, {languages[1]}]`, and add `header: true` if the first row "
                "is a header."
            )
            error.count = len(labels)
            raise error
        return places
    places = find_languages(entry.columns, languages)
    if places is None:
        raise InputError(
            f"{name}: `columns` must name {languages[0]} and {languages[1]}, once each."
        )
    if max(places) >= len(labels):
        raise InputError(
            f"{name}: `columns` lists {len(entry.columns)} columns but the file has {len(labels)}. "
            "If it is a text file, check `separator`."
        )
    if find_languages(tuple(label.strip() for label in labels), languages) not in (None, places):
        raise InputError(
            f"{name}: `columns` {list(entry.columns)} contradicts the header {list(labels)}."
        )
    return places


def trimmed(cells: Sequence[str]) -> Sequence[str]:
    """Returns a row without the empty cells that spreadsheets add at its end."""
    width = len(cells)
    while width and not cells[width - 1].strip():
        width -= 1
    return cells[:width]


def find_header(sample: Sequence[Cells], languages: tuple[str, str]) -> Cells | None:
    rows = sample[:HEADER_SEARCH_ROWS]
    return next((row for row in rows if len(row[1]) > 1 and named_places(row[1], languages)), None)


def find_layout(
    name: str, sample: Sequence[Cells], entry: Entry, languages: tuple[str, str]
) -> Layout:
    """Finds the header and the pair's columns from `sample`, the first rows that are not empty."""
    header = None if entry.header is False else find_header(sample, languages)
    if header is None and entry.header is not False:
        first = next((row for row in sample if sum(map(bool, row[1])) > 1), sample[0])
        header = first if entry.header or sum(map(is_generic_label, first[1])) > 1 else None
    if header:
        labels = trimmed(header[1])
        places = column_places(name, labels, entry, languages)
        return Layout(places, len(labels), header[0], tuple(labels[place] for place in places))

    widths = Counter(len(trimmed(cells)) for _, cells in sample)
    width = max(
        widths, key=lambda width: (width > 1, widths[width], width == len(entry.columns or ()))
    )
    typical = next(trimmed(cells) for _, cells in sample if len(trimmed(cells)) == width)
    places = column_places(name, typical, entry, languages)
    is_anki = width == 3 and re.match(r"CC[- ]?(BY|0)", typical[2])
    if entry.columns and width > len(entry.columns) and not is_anki:
        raise InputError(
            f"{name} has {width} columns but `columns` lists {len(entry.columns)}. "
            f"List them all, with `skip` for the others, as in [skip, {', '.join(entry.columns)}]."
        )
    return Layout(places, width)


def cell_blocks(rows: Iterable[Cells]) -> Iterator[pl.DataFrame]:
    """Blocks of `line` and `cells`."""
    rest = iter(rows)
    while True:
        lines, joined = [], []
        for line, cells in islice(rest, BLOCK_ROWS):
            lines.append(line)
            joined.append(_JOINT.join(cells))
        if not lines:
            return
        yield pl.DataFrame({"line": lines, "cells": pl.Series(joined).str.split(_JOINT)})


def take_pairs(blocks: Iterable[pl.DataFrame], layout: Layout) -> Iterator[pl.DataFrame]:
    """Pairs from blocks of `line` and `cells`. A row of another width is rejected, never shifted."""
    cells = pl.col("cells")
    source, target = (
        cells.list.get(place, null_on_oob=True).fill_null("") for place in layout.places
    )
    for block in blocks:
        block = block.filter(pl.col("line") > layout.header_line)
        if layout.labels:  # files that were joined end to end repeat their header
            block = block.filter((source != layout.labels[0]) | (target != layout.labels[1]))
        wrong = pl.lit(False)
        if (block["cells"].list.len() != layout.width).any():
            surplus = ~is_blank(cells.list.slice(layout.width).list.join(""))
            wrong = (cells.list.len() < layout.width) | surplus
        pairs = block.select(
            "line",
            # A rejected row keeps all its text.
            source=pl.when(wrong).then(cells.list.join(" | ")).otherwise(source),
            target=pl.when(wrong).then(pl.lit("")).otherwise(target),
            reason=pl.when(wrong).then(pl.lit(MALFORMED)),
        )
        yield pairs.filter(block.select(~is_blank(cells.list.join(""))).to_series())
