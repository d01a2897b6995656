"""A table's columns and rows, and how its numbers are spelled."""

import csv
import io
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

# Forms of numbers, for `format`.
COUNT, FIXED, SIGNED, PERCENT = ",.0f", ".2f", "+.2f", ".1%"
MISSING, NEVER = "–", "never"


def spelled(number: float | None, form: str) -> str:
    return MISSING if number is None else format(number, form).replace("-", "−")


@dataclass(frozen=True)
class Column:
    """A name says what its row is about. Any cell but a number's may hold a user's text."""

    title: str
    kind: Literal["name", "number", "text", "outcome"] = "name"
    form: str = ""
    language: str = ""
    joins_previous: bool = False  # if a wide table is set in parts

    def spell(self, cell: Any) -> str:
        return cell if isinstance(cell, str) else spelled(cell, self.form)


def number(title: str, form: str = FIXED) -> Column:
    return Column(title, "number", form)


def sides(languages: Sequence[str]) -> list[Column]:
    titles = zip(("Source", "Target"), languages, strict=True)
    return [Column(title, "text", language=language) for title, language in titles]


@dataclass(frozen=True)
class Table:
    """A cell is a number, None, or text that is shown as it is."""

    columns: Sequence[Column]
    rows: Sequence[Sequence[Any]]
    bold: Collection[int] = ()  # the rows that sum up others
    links: Mapping[tuple[int, int], str] = field(default_factory=dict)  # by row and column

    def cells(self) -> list[list[str]]:
        return [
            [column.spell(cell) for column, cell in zip(self.columns, row, strict=True)]
            for row in self.rows
        ]

    def csv(self) -> str:
        """With a byte order mark, by which a spreadsheet knows UTF-8."""
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(_as_text(column.title) for column in self.columns)
        for row in self.cells():
            writer.writerow(
                _as_number(cell) if column.kind == "number" else _as_text(cell)
                for column, cell in zip(self.columns, row, strict=True)
            )
        return "\ufeff" + text.getvalue()


Tables = dict[str, Table]


def _as_text(cell: str) -> str:
    """A spreadsheet would run text that starts like a formula."""
    return "'" + cell if re.match(r"\s*[=+\-@]", cell) else cell


def _as_number(cell: str) -> str:
    return re.sub(rf"^\+|,|^{MISSING}$", "", cell.replace("−", "-"))
