"""Writes a table as LaTeX that needs no package, and fits the page of a plain article.

Headings and sentences wrap. A table that is still too wide is set in parts, which repeat the names of
its rows, and so is one that is too long for a page. Widths are estimates, in digits of the table's font.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from textwrap import wrap
from unicodedata import east_asian_width

from gradatim.workflow.report.tables.latex_text import OTHER_SCRIPT, latex_text
from gradatim.workflow.report.tables.table import Column, Table

# An article's text is at least this wide and long in \footnotesize, at 10, 11 and 12 points.
PAGE_WIDTH, PAGE_LINES = 76, 36
PADDING = 1.6  # around a column
# The least that a column is squeezed to, before the table is set in parts.
NARROWEST = {"name": 14, "outcome": 13, "text": 18}
HEADING_LETTERS = 10  # on a line, unless the column is wider anyway
_START = (
    r"\begingroup\footnotesize\setlength{\tabcolsep}{0.4em}",
    "% With \\usepackage{booktabs}, it has that package's rules.",
    "".join(rf"\providecommand{{\{each}rule}}{{\hline}}" for each in ("top", "mid", "bottom")),
)


@dataclass(frozen=True)
class _Column:
    about: Column
    cells: list[str]

    @property
    def heading(self) -> list[str]:
        letters = max([HEADING_LETTERS, *map(len, self.cells)])
        return wrap(self.about.title, min(letters, 2 * HEADING_LETTERS), break_long_words=True)

    @property
    def width(self) -> float:
        return max(map(_width, [*self.heading, *self.cells]), default=0)

    @property
    def least_width(self) -> float:
        return min(self.width, NARROWEST.get(self.about.kind, self.width))


def latex(table: Table) -> str:
    cells = table.cells()
    columns = [_Column(each, [row[at] for row in cells]) for at, each in enumerate(table.columns)]
    parts = (tabular for some in _side_by_side(columns) for tabular in _tabulars(some, table))
    body = "\n\\par\\medskip\n".join(parts)
    start = [*_START, *([OTHER_SCRIPT] if r"\othertext" in body else [])]
    return "\n".join([*start, body, "\\par\\endgroup\n"])


def _side_by_side(columns: list[_Column]) -> Iterator[list[_Column]]:
    """Yields as many columns as fit across the page, and then the next, always with the names."""
    names = [each for each in columns if each.about.kind == "name"]
    part = list(names)
    for column in (each for each in columns if each.about.kind != "name"):
        needed = sum(each.least_width + PADDING for each in (*part, column))
        if needed > PAGE_WIDTH and len(part) > len(names):
            yield sorted(part, key=columns.index)
            part = list(names)
        part.append(column)
    yield sorted(part, key=columns.index)


def _wrapped_widths(columns: list[_Column]) -> list[float | None]:
    """Numbers take the room that they need. The widest other columns wrap, and share the rest."""
    room = PAGE_WIDTH - PADDING * len(columns)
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


def _tabulars(columns: list[_Column], table: Table) -> Iterator[str]:
    widths = _wrapped_widths(columns)
    letters = ["r" if each.about.kind == "number" else "l" for each in columns]
    layout = "".join(
        rf"p{{{width / PAGE_WIDTH * 0.97:.3f}\linewidth}}" if width else letter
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
        cells = [(each.cells[number], width) for each, width in zip(columns, widths, strict=True)]
        height = max(1 + _width(text) // (0.85 * width) if width else 1 for text, width in cells)
        if used and used + height > PAGE_LINES:
            pages, used = [*pages, []], 0
        used += height
        pages[-1].append(_row(*(_cell(*cell, is_bold=number in table.bold) for cell in cells)))
    return ("\n".join([*head, *rows, r"\bottomrule", r"\end{tabular}"]) for rows in pages)


def _row(*cells: str) -> str:
    # A plain `\\` would only end a line of a ragged cell.
    return " & ".join(cells) + r" \tabularnewline"


def _cell(text: str, wrapped_width: float | None, is_bold: bool = False) -> str:
    start = r"\raggedright\hspace{0pt}" if wrapped_width else ""
    written = latex_text(text, may_break=bool(wrapped_width))
    return start + (rf"\textbf{{{written}}}" if is_bold and written else written)


def _stacked(lines: list[str], letter: str) -> str:
    written = r"\\".join(map(latex_text, lines))
    stack = rf"\begin{{tabular}}[b]{{@{{}}{letter}@{{}}}}{written}\end{{tabular}}"
    return stack if len(lines) > 1 else written


def _width(text: str) -> float:
    def digits(letter: str) -> float:
        if letter in "MW—" or east_asian_width(letter) in "WF":
            return 2.1
        if letter.isupper() or letter in "mw%+−&#@=<>":
            return 1.7
        return 0.7 if letter in " .,:;'fijl" else 1.1 if letter.isalpha() else 1

    return sum(map(digits, text))
