"""The page of all the experiments, side by side."""

import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any
from urllib.parse import quote

from gradatim.train.evaluation.bootstrap import SamplingError
from gradatim.train.evaluation.comparison import BLEU
from gradatim.train.evaluation.significance import CONFIDENCE, Verdict, judge
from gradatim.workflow.jobs.indexed_reports import built_reports
from gradatim.workflow.report import corpus_data
from gradatim.workflow.report.built_pages import corpus_names, experiment_names, name_of
from gradatim.workflow.report.drawing import charts
from gradatim.workflow.report.page import Json, Page
from gradatim.workflow.report.tables.table import COUNT, NEVER, SIGNED, Column, Table, number
from gradatim.workflow.report.verdict_views import DIFFERENCE, OUTCOME, difference_cells

# The columns that name an experiment, each with the value at which it is not worth showing.
NAMES = {"corpus": "", "variant": None, "scorer": "", "pacing": "", "against": "baseline"}
SCORES = {
    "dev_bleu": number("Dev BLEU"),
    "dev_difference": number("Dev difference", SIGNED),
    "baseline_bleu": number("Baseline"),
    "curriculum_bleu": number("Curriculum"),
}
RELATIVE = {"step": number("Relative updates"), "seconds_with_scoring": number("Relative seconds")}


def write_report(grid: list[Path], page: Path, numbers: Path) -> None:
    """Compares the built reports of the `grid`, or all that are built if it has none."""
    built = list(map(Path, built_reports()))
    reports = [path for path in grid if path in built] or built
    page_of(gather(reports)).write(page, numbers, page.stem)


def gather(reports: list[Path]) -> Json:
    current = {path: report for path in reports if (report := _read_if_current(path))}
    # Bonferroni's allowance holds however the rows depend on each other, as they do by their baselines.
    confidence = 1 - (1 - CONFIDENCE) / max(1, len(current))
    return {
        "kind": "index",
        "confidence": CONFIDENCE,
        "confidence_each": confidence,
        "experiments": [_row(each, path, confidence) for path, each in current.items()],
        "left_out": [str(path) for path in reports if path not in current],
    }


def _read_if_current(path: Path) -> Json | None:
    """A user's own JSON may lie among the reports, and another job may be rebuilding one."""
    with suppress(ValueError, FileNotFoundError):
        match report := json.loads(path.read_bytes()):
            case {"tests": _, "corpus": {"name": _} as corpus} if corpus_data.is_current(corpus):
                return dict(report)
    return None


def _row(report: Json, numbers: Path, confidence: float) -> Json:
    scores = next(iter(report["tests"].values()))["metrics"][BLEU]["scores"]
    baseline, candidate = report["arms"]["baseline"], report["arms"]["candidate"]
    dev = [report["dev_bleu"].get(arm) for arm in (baseline, candidate)]
    time = report.get("time_to_baseline", {})  # a page need not show any training
    return {
        "page": f"{name_of(numbers)}.html",
        "corpus": report["corpus"]["name"],
        "synthetic": report["corpus"]["synthetic"],
        **{key: report[key] for key in ("variant", "scorer", "pacing", "against")},
        "seeds": len(report["seeds"]),
        "epochs": report.get("trend", {}).get("epochs"),
        **_widened(report["verdict"], scores[baseline], scores[candidate], confidence),
        "dev_bleu": dev[1],
        "dev_difference": None if None in dev else dev[1] - dev[0],
        "relative_time": time.get("relative"),
        "reached": time.get("reached"),
    }


def _widened(own: Json, baseline: list[float], candidate: list[float], confidence: float) -> Json:
    """A page's verdict, at a higher confidence."""
    own = {key: own[key] for key in (*Verdict.__annotations__, "baseline_bleu", "curriculum_bleu")}
    if own["interval"] is None:
        return own | {"confidence": confidence}
    error = SamplingError(own["test_error"], own["shared_test_error"], own["effective_groups"])
    return own | asdict(judge(baseline, candidate, error, confidence, own["is_later_look"]))


def page_of(report: Json) -> Page:
    rows = report["experiments"]
    names = [row["page"].removesuffix(".html") for row in rows]
    estimates = [
        charts.Estimate(name.replace("_", " "), row["difference"], row["interval"])
        for name, row in zip(names, rows, strict=True)
    ]
    chart = charts.intervals(estimates, "Difference in test BLEU")
    others = [name for name in experiment_names() if name not in names]
    links = {"corpora": corpus_names(), "others": others}
    return Page(report, {"experiments": _table(rows)}, {"differences": {"": chart}}, links)


def _table(rows: list[Json]) -> Table:
    names = [key for key, usual in NAMES.items() if any(row[key] != usual for row in rows)]

    def cells(row: Json) -> list[Any]:
        times = row["relative_time"] or dict.fromkeys(
            RELATIVE, NEVER if row["reached"] == 0 else None
        )
        values = [row[key] for key in (*names, "outcome", *SCORES)]
        return [*values, *difference_cells(row), *map(times.get, RELATIVE), row["seeds"]]

    numbers = [*SCORES.values(), *DIFFERENCE, *RELATIVE.values(), number("Seeds", COUNT)]
    columns = [*(Column(key.capitalize()) for key in names), OUTCOME, *numbers]
    links = {(at, names.index("scorer")): quote(row["page"]) for at, row in enumerate(rows)}
    return Table(columns, list(map(cells, rows)), links=links)
