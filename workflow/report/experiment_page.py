"""The page of one curriculum against its baseline."""

import math
import sys
from pathlib import Path

from gradatim.workflow.jobs.experiment import Experiment
from gradatim.workflow.report.arms import apply_sequential_rule
from gradatim.workflow.report.built_pages import name_of
from gradatim.workflow.report.experiment import gather
from gradatim.workflow.report.experiment_charts import experiment_charts
from gradatim.workflow.report.experiment_tables import experiment_tables, time_to_goal
from gradatim.workflow.report.page import Json, Page
from gradatim.workflow.report.runs import best_dev_bleu
from gradatim.workflow.report.verdicts import summary

GOALS_A_BLEU = 10
FIRST_GOAL_SHARE = 0.9  # of the weakest run's best, so that every run reached it


def write_report(experiment: Experiment, command: str, page: Path, numbers: Path) -> None:
    report = gather(experiment, command)
    page_of(report).write(page, numbers, name_of(page))
    print(f"{page}: {summary(report)}", file=sys.stderr)
    apply_sequential_rule(experiment, report)


def page_of(report: Json) -> Page:
    return Page(report, experiment_tables(report), experiment_charts(report), _goals(report))


def _goals(report: Json) -> Json:
    """The answer for every goal that the reader may choose, so that the page only looks one up."""
    bests = [best_dev_bleu(run) for run in report["runs"]]
    first = math.floor(FIRST_GOAL_SHARE * min(bests))
    # The last is past every run's best, and so stands for all higher goals.
    count = math.floor(max(bests) * GOALS_A_BLEU) + 2
    answers = [time_to_goal(report, number / GOALS_A_BLEU).cells() for number in range(count)]
    goals = {"first": first, "per_bleu": GOALS_A_BLEU, "answers": answers}
    return {"goals": goals, "first_answer": time_to_goal(report, first)}
