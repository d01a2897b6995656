"""Writes a table as LaTeX that needs no package, and fits the page of a plain article.

Headings and sentences wrap. A table that is still too wide is set in parts, which repeat the names of
its rows, and so is one that is too long for a page. Widths are estimates, in digits of the table's font.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from textwrap import wrap
from unicodedata import east_asian_width

from gradatim.workflow.report.tables.latex_text import MAY_BREAK, OTHER_SCRIPT, latex_text
from gradatim.workflow.report.tables.table import Column, Table

# By font size, the least width of an article's text at 10, 11 and 12 points.
PAGE_WIDTHS = {"footnotesize": 76, "scriptsize": 84}
PAGE_LINES = 36
FILL = 0.8  # of a wrapped line, on average
PADDING = 1.6  # around a column
# The least that a column is squeezed to, before the table is set in parts.
NARROWEST = {"name": 14, "outcome": 13, "text": 18}
HEADING_LETTERS = 10  # on a line, unless the column is wider anyway
# Of Computer Modern, rounded up.
_LETTER_WIDTHS = {
    letter: width
    for letters, width in {
        ".,:;'ijl": 0.56,
        " -fI": 0.72,
        "cerstz": 0.9,
        "0123456789ago": 1,
        "mw%+−&#@=<>": 1.67,
        "MW—…©®": 2.3,
    }.items()
    for letter in letters
}
BOLD = 1.2  # times as wide
_RULES = "% With \\usepackage{booktabs}, it has that package's rules.\n" + "".join(
    rf"\providecommand{{\{each}rule}}{{\hline}}" for each in ("top", "mid", "bottom")
)


@dataclass(frozen=True, eq=False)
class _Column:
    about: Column
    cells: list[str]
    bold: Collection[int]

    @property
    def heading(self) -> list[str]:
        letters = max([HEADING_LETTERS, *map(len, [*self.cells, *self.about.title.split()])])
        return wrap(self.about.title, min(letters, 2 * HEADING_LETTERS))

    @cached_property
    def width(self) -> float:
        bold = (BOLD * _width(self.cells[row]) for row in self.bold)
        return max([0, *map(_width, [*self.heading, *self.cells]), *bold])

    @property
    def least_width(self) -> float:
        return min(self.width, NARROWEST.get(self.about.kind, self.width))


def latex(table: Table) -> str:
    cells = table.cells()
    columns = [
        _Column(each, [row[at] for row in cells], table.bold)
        for at, each in enumerate(table.columns)
    ]
    size = min(PAGE_WIDTHS, key=lambda size: len(list(_side_by_side(columns, PAGE_WIDTHS[size]))))
    body = "\n\\par\\medskip\n".join(
        tabular
        for some in _side_by_side(columns, PAGE_WIDTHS[size])
        for tabular in _tabulars(some, table, PAGE_WIDTHS[size])
    )
    start = [rf"\begingroup\{size}\setlength{{\tabcolsep}}{{0.4em}}", _RULES]
    start += [OTHER_SCRIPT] if r"\othertext" in body else []
    return "\n".join([*start, body, "\\par\\endgroup\n"])


def _side_by_side(columns: list[_Column], page_width: int) -> Iterator[list[_Column]]:
    """Yields as many columns as fit across the page, and then the next, always with the names."""
    names = [each for each in columns if each.about.kind == "name"]
    groups: list[list[_Column]] = []
    for column in (each for each in columns if each not in names):
        groups.append([*(groups.pop() if column.about.joins_previous else []), column])
    part = names
    for group in groups:
        needed = sum(each.least_width + PADDING for each in part + group)
        if needed > page_width and part != names:
            yield sorted(part, key=columns.index)
            part = names
        part = part + group
    yield sorted(part, key=columns.index)


def _wrapped_widths(columns: list[_Column], page_width: int) -> list[float | None]:
    """Numbers take the room that they need. The widest other columns wrap, and share the rest."""
    room = page_width - PADDING * len(columns)
    room -= sum(each.width for each in columns if each.about.kind == "number")
    others = sorted(each.width for each in columns if each.about.kind != "number")
    while others and others[0] <= room / len(others):
        room -= others.pop(0)
    return [
        room / len(others)
        if others and each.about.kind != "number" and each.width >= others[0]
        else None
        for each in columns
    ]


def _tabulars(columns: list[_Column], table: Table, page_width: int) -> Iterator[str]:
    widths = _wrapped_widths(columns, page_width)
    letters = ["r" if each.about.kind == "number" else "l" for each in columns]
    layout = "".join(
        rf"p{{{width / page_width:.3f}\linewidth}}" if width else letter
        for letter, width in zip(letters, widths, strict=True)
    )
    headings = (
        _cell(each.about.title, width) if width else _stacked(each.heading, letter)
        for each, letter, width in zip(columns, letters, widths, strict=True)
    )
    head = [rf"\noindent\begin{{tabular}}{{{layout}}}", r"\toprule", _row(*headings), r"\midrule"]
    pages: list[list[str]] = [[]]
    used = 0.0
    for number in range(len(table.rows)):
        cells = [
            (_shortened(each.cells[number], width), width)
            for each, width in zip(columns, widths, strict=True)
        ]
        height = max(_lines(*cell) for cell in cells)
        if used and used + height > PAGE_LINES:
            pages, used = [*pages, []], 0
        used += height
        pages[-1].append(_row(*(_cell(*cell, is_bold=number in table.bold) for cell in cells)))
    return ("\n".join([*head, *rows, r"\bottomrule", r"\end{tabular}"]) for rows in pages)


def _lines(text: str, wrapped_width: float | None) -> float:
    return 1 + _width(text) // (FILL * wrapped_width) if wrapped_width else 1


def _shortened(text: str, wrapped_width: float | None) -> str:
    """A row cannot run on to the next page."""
    while len(text) > PAGE_LINES and _lines(text, wrapped_width) > PAGE_LINES:
        text = text[: len(text) * 9 // 10] + "…"
    return text


def _row(*cells: str) -> str:
    # A plain `\\` would only end a line of a ragged cell.
    return " & ".join(cells) + r" \tabularnewline"


def _cell(text: str, wrapped_width: float | None, is_bold: bool = False) -> str:
    start = ""
    if wrapped_width:
        start = r"\raggedright\hspace{0pt}"
        text = " ".join(_breakable(word, wrapped_width) for word in text.split(" "))
    return start + (rf"\textbf{{{latex_text(text)}}}" if is_bold else latex_text(text))


def _breakable(word: str, width: float) -> str:
    """LaTeX would let an address run out of its column."""
    return word if BOLD * _width(word) < width else MAY_BREAK.join(re.findall("(?s).{1,4}", word))


def _stacked(lines: list[str], letter: str) -> str:
    written = r"\\".join(map(latex_text, lines))
    stack = rf"\begin{{tabular}}[b]{{@{{}}{letter}@{{}}}}{written}\end{{tabular}}"
    return stack if len(lines) > 1 else written


def _width(text: str) -> float:
    return sum(
        _LETTER_WIDTHS.get(letter)
        or (2.1 if east_asian_width(letter) in "WF" else 1.55 if letter.isupper() else 1.1)
        for letter in text
    )
