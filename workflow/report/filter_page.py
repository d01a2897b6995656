"""The page of a filtered crawl: what went and why, the pairs around the cut, and other cuts."""

from pathlib import Path

import numpy as np
import polars as pl

from gradatim.scoring.storage.files import SIDES
from gradatim.scoring.storage.tables import read_table
from gradatim.workflow.report import pair_tables
from gradatim.workflow.report.corpus_data import shortened
from gradatim.workflow.report.distribution import distribution
from gradatim.workflow.report.drawing.charts import histogram
from gradatim.workflow.report.page import Json, Page
from gradatim.workflow.report.rejected import rejected_groups
from gradatim.workflow.report.tables.table import COUNT, Column, Table, number, sides

PAIRS_EACH_SIDE = 8
DIFFICULTY = number("Difficulty", ".3f")
OTHER_PERCENTS = (99, 95, 90, 80, 70, 60, 50, 30)


def write_report(
    about: Json,
    summary: Json,
    verdicts: pl.DataFrame,
    train: Path,
    rejected: Path,
    page: Path,
    numbers: Path,
) -> None:
    """`verdicts` has the `difficulty`, `percentile` and `reason` of each row of `train`."""
    order = np.argsort(verdicts["percentile"].to_numpy())
    within_cut = int(verdicts["reason"].ne_missing("score").sum())

    def pairs_ranked(start: int, end: int) -> list[Json]:
        return [
            shortened(read_table(train, *SIDES, "line", start=row, rows=1)).row(0, named=True)
            | {"difficulty": verdicts["difficulty"][row]}
            for row in order[max(0, start) : end].tolist()
        ]

    def other_cut(percent: int) -> Json:
        kept = max(1, len(order) * percent // 100)
        return {"percent": percent, "pairs": kept, "last_kept": pairs_ranked(kept - 1, kept)[0]}

    counts = summary["rejected"] | dict(
        verdicts["reason"].drop_nulls().value_counts(sort=True).rows()
    )
    report = {
        "kind": "filter",
        **about,
        "corpus": {key: summary[key] for key in ("languages", "read", "inputs", "warnings")},
        "scored": len(order),
        "kept": verdicts["reason"].null_count(),
        "rejected": rejected_groups(rejected, counts, summary["read"]),
        "difficulty": distribution(verdicts["difficulty"]),
        "last_kept": pairs_ranked(within_cut - PAIRS_EACH_SIDE, within_cut),
        "first_rejected": pairs_ranked(within_cut, within_cut + PAIRS_EACH_SIDE),
        "other_cuts": [other_cut(percent) for percent in OTHER_PERCENTS],
    }
    page_of(report).write(page, numbers, f"{page.resolve().parent.name}_{about['files'][0]}")


def page_of(report: Json) -> Page:
    languages = report["corpus"]["languages"]

    def near_the_cut(pairs: list[Json]) -> Table:
        rows = [[*pair_tables.text_of(pair), pair["line"], pair["difficulty"]] for pair in pairs]
        return Table([*sides(languages), number("Line", COUNT), DIFFICULTY], rows)

    cuts = [
        [f"{cut['percent']}%", *pair_tables.text_of(worst), cut["pairs"], worst["difficulty"]]
        for cut in report["other_cuts"]
        for worst in [cut["last_kept"]]
    ]
    columns = [Column("Keep"), *sides(languages), number("Pairs kept", COUNT), DIFFICULTY]
    tables = {
        "last-kept": near_the_cut(report["last_kept"]),
        "first-rejected": near_the_cut(report["first_rejected"]),
        "other-cuts": Table(columns, cuts),
        **pair_tables.rejected_tables(report["rejected"], languages),
        **pair_tables.pattern_tables(report["near_duplicates"]["patterns"], languages),
    }
    chart = histogram(report["difficulty"]["bins"], DIFFICULTY.title, report["cut"])
    return Page(report, tables, {"difficulty": {"": chart}})
