"""The tables and charts of every page that has a verdict."""

from typing import Any

from gradatim.train.evaluation.comparison import BLEU, CHRF
from gradatim.workflow.report.drawing import charts
from gradatim.workflow.report.drawing.svg import Charts
from gradatim.workflow.report.page import Json
from gradatim.workflow.report.tables.table import (
    FIXED,
    SIGNED,
    Column,
    Table,
    Tables,
    number,
    spelled,
)

OUTCOME = Column("Verdict", "outcome")
DIFFERENCE = [
    number("Difference", SIGNED),
    *(Column(f"CI {end}", "number", SIGNED, joins_previous=True) for end in ("low", "high")),
]
OWN_METRIC = ".4f"  # such a metric is often from 0 to 1


def difference_cells(verdict: Json) -> list[Any]:
    return [verdict["difference"], *(verdict["interval"] or (None, None))]


def verdict_tables(report: Json) -> Tables:
    arms = list(report["arms"].values())
    scored = [number(arm if "_" in arm else arm.capitalize()) for arm in arms]
    rows = [
        [name, metric, each["verdict"]["outcome"], *_scores(each["verdict"], metric)]
        for name, test in report["tests"].items()
        for metric, each in test["metrics"].items()
    ]
    columns = [Column("Test set"), Column("Metric"), OUTCOME, *scored, *DIFFERENCE]
    tables = {"verdicts": Table(columns, rows)}
    if len(report["seeds"]) > 1:
        scores = next(iter(report["tests"].values()))["metrics"][BLEU]["scores"]
        by_seed = report["seeds"], *map(scores.get, arms), report["verdict"]["differences"]
        columns = [Column("Seed"), *scored, DIFFERENCE[0]]
        tables["seeds"] = Table(columns, list(zip(*by_seed, strict=True)))
    if report.get("controls"):
        verdicts = {arms[1]: report["verdict"], **report["controls"]}
        rows = [[arm, each["outcome"], *difference_cells(each)] for arm, each in verdicts.items()]
        tables["controls"] = Table([Column("Arm"), OUTCOME, *DIFFERENCE], rows)
    return tables


def _scores(verdict: Json, metric: str) -> list[str]:
    form = FIXED if metric in (BLEU, CHRF) else OWN_METRIC
    return [
        *(spelled(verdict[arm], form) for arm in ("baseline", "candidate")),
        *(spelled(cell, "+" + form) for cell in difference_cells(verdict)),
    ]


def verdict_charts(report: Json) -> Charts:
    verdict, has_seeds = report["verdict"], len(report["seeds"]) > 1
    seeds = [
        charts.Estimate(f"Seed {seed}", difference, style=charts.GREY)
        for seed, difference in zip(report["seeds"], verdict["differences"], strict=True)
        if has_seeds
    ]
    mean = charts.Estimate(
        "Mean" if has_seeds else BLEU, verdict["difference"], verdict["interval"]
    )
    return {"difference": {"": charts.intervals([*seeds, mean], "Difference in test BLEU")}}
