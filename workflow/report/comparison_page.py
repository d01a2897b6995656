"""The page of any two arms, from their translations alone."""

import sys
from collections.abc import Mapping
from pathlib import Path

from gradatim.train.evaluation.comparison import BLEU, Evaluation
from gradatim.workflow.report import breakdowns, charts
from gradatim.workflow.report.page import Charts, Json, write_page
from gradatim.workflow.report.translations import translations
from gradatim.workflow.report.verdicts import Question, summary, verdicts


def write_report(
    evaluations: Mapping[str, Evaluation],
    question: Question,
    about: Json,
    page: Path,
    numbers: Path,
) -> Json:
    """`about` has at least the `title`, the `languages` and the `files` that were read."""
    main = next(iter(evaluations.values()))
    report = {
        **about,
        **verdicts(evaluations, question),
        "breakdowns": {"length": breakdowns.by_length(main, main.scored[BLEU].statistics[0, :, 1])},
        "translations": translations(
            main, question.baseline, question.candidate, question.seeds[0]
        ),
    }
    write_page("comparison_page", report, comparison_charts(report), page, numbers)
    print(f"{page}: {summary(report)}", file=sys.stderr)
    return report


def comparison_charts(report: Json) -> Charts:
    colours = dict(zip(report["arms"].values(), (charts.GREY, charts.BLUE), strict=True))
    rows = [row for row in report["breakdowns"]["length"] if row["arm"] in colours]
    bleu = "bleu", "Test BLEU"
    return {
        "by-length": {"": charts.grouped_bars(rows, "Reference tokens", bleu, "sentences", colours)}
    }
