"""The page of one curriculum against its baseline."""

import sys
from pathlib import Path

from gradatim.workflow.jobs.experiment import Experiment
from gradatim.workflow.report import charts
from gradatim.workflow.report.arms import apply_sequential_rule
from gradatim.workflow.report.experiment import gather
from gradatim.workflow.report.page import Charts, Json, write_page
from gradatim.workflow.report.verdicts import summary

ARMS = {
    "baseline": charts.GREY,
    "curriculum": charts.BLUE,
    "random": charts.ORANGE,
    "hard-first": charts.PURPLE,
}
SERVED = {
    "competence": ("competence", charts.INK),
    "max_percentile": ("hardest served", charts.ORANGE),
    "mean_percentile": ("mean served", charts.BLUE),
}
TIMES = {"step": "Updates", "target_tokens": "Target tokens", "seconds": "Training seconds"}
CURVES = {
    "dev_bleu": "Dev BLEU",
    "test_bleu": "Test BLEU",
    "loss": "Training loss",
    "dev_loss": "Dev loss",
    "dev_loss_admitted": "Dev loss, admitted pairs",
    "dev_accuracy": "Dev token accuracy",
}
# For each kind of attention: its name, whose pieces attend, and to which.
ATTENTION = {
    "source": ("output to source", "output_pieces", "source_pieces"),
    "encoder": ("source to itself", "source_pieces", "source_pieces"),
    "decoder": ("output to itself", "output_pieces", "input_pieces"),
}


def write_report(experiment: Experiment, command: str, page: Path, numbers: Path) -> None:
    report = gather(experiment, command)
    write_page("experiment_page", report, experiment_charts(report), page, numbers)
    print(f"{page}: {summary(report)}", file=sys.stderr)
    apply_sequential_rule(experiment, report)


def experiment_charts(report: Json) -> Charts:
    points = [
        {"arm": run["arm"], "seed": run["seed"], **point}
        for run in report["runs"]
        for point in run["curve"]
    ]
    found: Charts = {
        curve[0]: {time[1]: charts.lines(points, time, curve, ARMS) for time in TIMES.items()}
        for curve in CURVES.items()
    }
    bleu, breakdowns = ("bleu", "Test BLEU"), report["breakdowns"]
    for name, (title, value, size) in {
        "length": ("Source words", bleu, "sentences"),
        "difficulty": ("Difficulty percentile", bleu, "sentences"),
        "frequency": ("Times in the training targets", ("f_measure", "Word F-measure"), "words"),
    }.items():
        found[f"by-{name}"] = {"": charts.grouped_bars(breakdowns[name], title, value, size, ARMS)}
    if report["budgets"]:
        costs = {"steps": "Updates in the run", "seconds_with_scoring": "Seconds, with scoring"}
        found["budgets"] = {
            cost[1]: charts.lines(report["budgets"], cost, ("test_bleu", "Test BLEU"), ARMS)
            for cost in costs.items()
        }
    if report["trials"]:
        trials = [{**trial, "arm": "trial"} for trial in report["trials"]]
        axes = ("percent", "Pairs kept, %"), ("dev_bleu", "Dev BLEU")
        found["trials"] = {"": charts.lines(trials, *axes, {"trial": charts.BLUE})}
    if attention := _attention(report["attention"]):
        found["attention"] = attention
    return {**found, "served": {"": _served(report["served"])}}


def _served(served: dict[int, list[Json]]) -> Json:
    points = [
        {"seed": seed, "step": point["step"], "series": name, "percentile": point[field]}
        for seed, stretches in served.items()
        for point in stretches
        for field, (name, _) in SERVED.items()
    ]
    axes = ("step", "Updates"), ("percentile", "Difficulty percentile")
    return charts.lines(points, *axes, dict(SERVED.values()), "series", points=False)


def _attention(arms: dict[str, list[Json]]) -> dict[str, Json]:
    return {
        f"{arm.capitalize()}, sentence {number}: {name}": charts.heat_maps(
            sentence["weights"][kind], sentence[queries], sentence[keys]
        )
        for kind, (name, queries, keys) in ATTENTION.items()
        for arm, sentences in arms.items()
        for number, sentence in enumerate(sentences, 1)
        if kind in sentence["weights"]
    }
