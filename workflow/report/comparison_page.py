"""The page of any two arms, from their translations alone."""

import sys
from collections.abc import Mapping
from pathlib import Path

from gradatim.train.evaluation.comparison import BLEU, Evaluation
from gradatim.workflow.report import breakdowns
from gradatim.workflow.report.drawing import charts
from gradatim.workflow.report.page import Json, Page
from gradatim.workflow.report.translations import translations
from gradatim.workflow.report.verdict_views import verdict_charts, verdict_tables
from gradatim.workflow.report.verdicts import Question, summary, verdicts


def write_report(
    evaluations: Mapping[str, Evaluation],
    question: Question,
    about: Json,
    page: Path,
    numbers: Path,
    name: str,
) -> Json:
    """`about` has at least the `title`, the `languages` and the `files` that were read."""
    main = next(iter(evaluations.values()))
    report = {
        "kind": "comparison",
        **about,
        **verdicts(evaluations, question),
        "breakdowns": {"length": breakdowns.by_length(main, main.scored[BLEU].statistics[0, :, 1])},
        "translations": translations(
            main, question.baseline, question.candidate, question.seeds[0]
        ),
    }
    page_of(report).write(page, numbers, name)
    print(f"{page}: {summary(report)}", file=sys.stderr)
    return report


def page_of(report: Json) -> Page:
    styles = dict(zip(report["arms"].values(), (charts.GREY, charts.BLUE), strict=True))
    rows, bleu = report["breakdowns"]["length"], ("bleu", "Test BLEU")
    by_length = charts.grouped_bars(rows, "Reference tokens", bleu, "sentences", styles)
    return Page(
        report, verdict_tables(report), verdict_charts(report) | {"by-length": {"": by_length}}
    )
