"""The tables of sentence pairs that several pages show."""

from collections.abc import Sequence

from gradatim.workflow.report.page import Json
from gradatim.workflow.report.tables.table import COUNT, Column, Table, Tables, number, sides

GROUPS = {"easiest": "Easy", "middle": "Medium", "hardest": "Hard"}


def text_of(pair: Json) -> list[str]:
    """A rejected row may lack a side."""
    return [pair["source"] or "", pair["target"] or ""]


def easy_and_hard(examples: dict[str, list[Json]], languages: Sequence[str]) -> Table:
    rows = [
        [name, *text_of(pair), pair["difficulty"]]
        for group, name in GROUPS.items()
        for pair in examples[group]
    ]
    return Table([Column("Group"), *sides(languages), number("Difficulty")], rows)


def rejected_tables(groups: list[Json], languages: Sequence[str]) -> Tables:
    counts = [[each[key] for key in ("reason", "meaning", "pairs", "share")] for each in groups]
    examples = [
        [group["reason"], *text_of(pair), pair["origin"], pair["line"]]
        for group in groups
        for pair in group["examples"]
    ]
    sizes = [number("Pairs", COUNT), number("Share of those read", ".2%")]
    places = [Column("File"), number("Line", COUNT)]
    tables = {
        "rejected": Table([Column("Reason"), Column("Meaning", "text"), *sizes], counts),
        "rejected-examples": Table([Column("Reason"), *sides(languages), *places], examples),
    }
    return tables if groups else {}


def pattern_tables(patterns: list[Json], languages: Sequence[str]) -> Tables:
    rows = [
        [place, *text_of(pair), pattern["pairs"]]
        for place, pattern in enumerate(patterns, 1)
        for pair in pattern["examples"]
    ]
    columns = [Column("Pattern"), *sides(languages), number("Pairs like it", COUNT)]
    return {"patterns": Table(columns, rows)} if rows else {}
