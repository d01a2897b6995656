"""Finds the source and target columns of a table, and takes pairs from its rows."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import polars as pl

from gradatim.scoring.corpus.languages import (
    find_languages,
    find_roles,
    is_generic_label,
    side_labels,
)
from gradatim.scoring.corpus.readers.pairs import MALFORMED, OTHER, is_blank
from gradatim.scoring.corpus.settings import Entry
from gradatim.scoring.errors import InputError, unknown
from gradatim.scoring.storage.files import BLOCK_ROWS, SIDES

HEADER_SEARCH_ROWS = 20
SAMPLE_ROWS = 200
# A row's line number and its cells.
Cells = tuple[int, Sequence[str]]
# Joins cells on their way to Polars, which splits strings much faster than it takes nested lists.
_JOINT = "\ufdd0"


@dataclass(frozen=True)
class Layout:
    places: tuple[int, int]
    fewest_cells: int
    usual_cells: int  # empty ones included
    width: int  # how many may hold text
    header_line: int = 0
    labels: tuple[str, ...] = ()  # of all the columns, if there is a header


class UnnamedColumns(InputError):
    """Nothing says which of a table's `count` columns hold the pair."""

    def __init__(self, message: str, count: int) -> None:
        super().__init__(message)
        self.count = count


def named_places(labels: Sequence[str], languages: tuple[str, str]) -> tuple[int, int] | None:
    labels = tuple(label.strip() for label in labels)
    return find_languages(labels, languages) or find_roles(labels)


def column_places(
    name: str,
    labels: Sequence[str],
    entry: Entry,
    languages: tuple[str, str],
    is_named: bool = True,
) -> tuple[int, int]:
    """The source and target among columns with these labels, by `columns` or by the labels.

    Unless `is_named`, the labels are only a typical row of a file that seems to have no header.
    """
    labels = tuple(label.strip() for label in labels)
    shown = [label[:40] for label in labels[:8]]
    if len(labels) < 2:
        raise InputError(
            f"{name} has one column, {shown}, and a pair needs two. Files that hold one language each "
            "go under their language codes." + ("" if is_named else " Or set `separator`.")
        )
    if entry.columns is None:
        if places := named_places(labels, languages):
            return places
        raise UnnamedColumns(
            f"{name}: cannot tell which columns are {languages[0]} and {languages[1]} from {shown}. "
            + _advice(len(labels), languages, is_named),
            len(labels),
        )
    places = named_places(tuple(entry.columns), languages)
    if places is None:
        raise InputError(
            f"{name}: `columns` must name {languages[0]} and {languages[1]}, once each. For "
            "several references, give an entry for each, with `skip` for the others."
        )
    if isinstance(entry.columns, dict):
        wanted = [list(entry.columns.values())[place] for place in places]
        for label in (label for label in wanted if label not in labels):
            raise InputError(f"{name}: {unknown('column', label, labels)}")
        return labels.index(wanted[0]), labels.index(wanted[1])
    by_labels = find_languages(labels, languages)
    if by_labels not in (None, places):
        raise InputError(
            f"{name}: `columns` {list(entry.columns)} contradicts the header {list(labels)}."
        )
    if max(places) >= len(labels) or (len(labels) > len(entry.columns) and not by_labels):
        raise InputError(
            f"{name} has {len(labels)} columns but `columns` lists {len(entry.columns)}: {shown}. "
            + _advice(len(labels), languages, is_named)
        )
    return places


def _advice(width: int, languages: tuple[str, str], is_named: bool) -> str:
    source, target = side_labels(languages)
    if is_named:
        return f"Name the two to read, as in `columns: {{{source}: NAME, {target}: NAME}}`."
    # An example of wider rows would be copied, and might name the wrong columns.
    how = (
        f"the languages in file order, as in `columns: [{source}, {target}]`"
        if width == 2
        else f"all {width} under `columns` in file order, each as {source}, {target} or skip"
    )
    return f"List {how}, and add `header: true` if the first row is a header."


def with_checked_roles(
    blocks: Iterator[pl.DataFrame],
    name: str,
    labels: Sequence[str],
    entry: Entry,
    languages: tuple[str, str],
) -> Iterator[pl.DataFrame]:
    """Passes the blocks on, but stops if a column called `source` or `target` holds labels.

    Many tables keep a pair's provenance, or its language, under those names.
    """
    labels = tuple(label.strip() for label in labels)
    is_guess = entry.columns is None and len(labels) > 2 and not find_languages(labels, languages)
    if is_guess and (first := next(filter(len, blocks), None)) is not None:
        pairs = first.filter(pl.col("reason").is_null())
        for side, other, place in zip(SIDES, SIDES[::-1], find_roles(labels) or (), strict=False):
            if _are_labels(pairs[side], pairs[other]):
                raise InputError(
                    f"{name}: the column `{labels[place]}` holds labels such as '{pairs[side][0][:60]}', "
                    f"and not sentences. The columns are {list(labels[:12])}. "
                    + _advice(len(labels), languages, is_named=True)
                )
        yield first
    yield from blocks


def _are_labels(texts: pl.Series, others: pl.Series) -> bool:
    """Whether texts are a few values repeated, or single ASCII words, while the others are sentences."""
    if len(texts) < 3 or (texts == "").all():
        return False
    is_repeated = texts.n_unique() <= max(1, len(texts) // 200) < others.n_unique() / 2
    are_names = texts.str.contains(r"^[!-~]+$").all()
    return is_repeated or (are_names and 2 * others.str.count_matches(" ").gt(2).sum() > len(texts))


def trimmed(cells: Sequence[str]) -> Sequence[str]:
    """Returns a row without the empty cells that spreadsheets add at its end."""
    width = len(cells)
    while width and not cells[width - 1].strip():
        width -= 1
    return cells[:width]


def find_header(sample: Sequence[Cells], languages: tuple[str, str]) -> Cells | None:
    rows = sample[:HEADER_SEARCH_ROWS]
    return next((row for row in rows if len(row[1]) > 1 and named_places(row[1], languages)), None)


def read_table(
    name: str,
    sample: Sequence[Cells],
    rows: Iterable[pl.DataFrame],
    entry: Entry,
    languages: tuple[str, str],
) -> Iterator[pl.DataFrame]:
    """Pairs from blocks of `line` and `cells`. `sample` is the first rows that are not empty."""
    layout = _find_layout(name, sample, entry, languages)
    return with_checked_roles(_take_pairs(rows, layout), name, layout.labels, entry, languages)


def _header(sample: Sequence[Cells], entry: Entry, languages: tuple[str, str]) -> Cells | None:
    if entry.header is False:
        return None
    first = next((row for row in sample if sum(map(bool, row[1])) > 1), sample[0])
    if isinstance(entry.columns, dict):
        wanted = set(entry.columns.values())
        return next((row for row in sample if wanted <= set(map(str.strip, row[1]))), first)
    is_header = entry.header or sum(map(is_generic_label, first[1])) > 1
    return find_header(sample, languages) or (first if is_header else None)


def _find_layout(
    name: str, sample: Sequence[Cells], entry: Entry, languages: tuple[str, str]
) -> Layout:
    header = _header(sample, entry, languages)
    rows = [cells for line, cells in sample if not header or line > header[0]] or [sample[-1][1]]
    listed = len(entry.columns or ())
    counts = Counter(map(len, rows))
    usual = max(counts, key=lambda count: (count > 1, counts[count], count == listed))
    # A column that is mostly empty is still a column.
    widest = max((trimmed(cells) for cells in rows if len(cells) == usual), key=len)
    if header:
        labels = trimmed(header[1])
        places = column_places(name, labels, entry, languages)
        width = max(len(labels), len(widest) if usual <= len(header[1]) else 0)
        # Some programs leave out a row's last cells when they are empty.
        fewest = usual if max(places) < usual < len(labels) else len(labels)
        return Layout(places, fewest, usual, width, header[0], tuple(labels))
    is_anki = len(widest) == 3 and listed == 2 and re.match(r"CC[- ]?(BY|0)", widest[2])
    typical = widest[:2] if is_anki else widest
    places = column_places(name, typical, entry, languages, is_named=False)
    return Layout(places, len(widest), usual, max(len(widest), listed))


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


def _take_pairs(blocks: Iterable[pl.DataFrame], layout: Layout) -> Iterator[pl.DataFrame]:
    """Takes the two columns. A row of another width is rejected, never shifted."""
    cells = pl.col("cells")
    source, target = (
        cells.list.get(place, null_on_oob=True).fill_null("") for place in layout.places
    )
    others = {
        OTHER + label.strip(): cells.list.get(place, null_on_oob=True)
        for place, label in enumerate(layout.labels)
        if place not in layout.places and label.strip()
    }
    for block in blocks:
        block = block.filter(pl.col("line") > layout.header_line)
        if layout.labels:  # files that were joined end to end repeat their header
            labels = [layout.labels[place] for place in layout.places]
            block = block.filter((source != labels[0]) | (target != labels[1]))
        wrong = pl.lit(False)
        if (block["cells"].list.len() != layout.width).any():
            # In a row of more cells than usual, a stray separator may have filled a spare column.
            is_long = cells.list.len() > max(layout.usual_cells, layout.width)
            spare = pl.when(is_long).then(max(layout.places) + 1).otherwise(layout.width)
            surplus = ~is_blank(cells.list.slice(spare).list.join(""))
            wrong = (cells.list.len() < layout.fewest_cells) | surplus
        pairs = block.select(
            "line",
            # A rejected row keeps all its text.
            source=pl.when(wrong).then(cells.list.join(" | ")).otherwise(source),
            target=pl.when(wrong).then(pl.lit("")).otherwise(target),
            reason=pl.when(wrong).then(pl.lit(MALFORMED)),
            **others,
        )
        yield pairs.filter(block.select(~is_blank(cells.list.join(""))).to_series())
