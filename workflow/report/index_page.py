"""The page of all the experiments, side by side."""

import json
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

from gradatim.train.evaluation.bootstrap import SamplingError
from gradatim.train.evaluation.comparison import BLEU
from gradatim.train.evaluation.significance import CONFIDENCE, Verdict, judge
from gradatim.workflow.report import charts, corpus_data
from gradatim.workflow.report.page import Charts, Json, write_page


def write_report(reports: list[Path], page: Path, numbers: Path) -> None:
    report = gather(reports, page.parent)
    write_page("index_page", report, index_charts(report), page, numbers)


def gather(reports: list[Path], folder: Path) -> Json:
    found = {path: json.loads(path.read_bytes()) for path in reports}
    today = cache(corpus_data.digests)

    def is_current(report: Any) -> bool:
        """A user's own JSON may lie among the reports."""
        corpus = report.get("corpus") if isinstance(report, dict) and "tests" in report else None
        if not isinstance(corpus, dict) or "sha256" not in corpus:
            return False
        return all(
            corpus["sha256"].get(name) == each for name, each in today(corpus["name"]).items()
        )

    current = {path: report for path, report in found.items() if is_current(report)}
    # Bonferroni's allowance holds however the rows depend on each other, as they do by their baselines.
    confidence = 1 - (1 - CONFIDENCE) / max(1, len(current))
    return {
        "confidence": CONFIDENCE,
        "confidence_each": confidence,
        "experiments": [
            _row(each, path.relative_to(folder).with_suffix(".html"), confidence)
            for path, each in current.items()
        ],
        "left_out": [str(path) for path in found if path not in current],
    }


def _row(report: Json, page: Path, confidence: float) -> Json:
    scores = next(iter(report["tests"].values()))["metrics"][BLEU]["scores"]
    baseline, candidate = report["arms"]["baseline"], report["arms"]["candidate"]
    dev = [report["dev_bleu"].get(arm) for arm in (baseline, candidate)]
    time = report.get("time_to_baseline", {})  # a page need not show any training
    return {
        "page": page.as_posix(),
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


def index_charts(report: Json) -> Charts:
    rows = [
        {
            "name": row["page"].removesuffix(".html").replace("_", " "),
            "difference": row["difference"],
            **dict(zip(("low", "high"), row["interval"] or (), strict=False)),
        }
        for row in report["experiments"]
    ]
    return {"differences": {"": charts.intervals(rows)}}
