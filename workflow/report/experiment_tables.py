"""The tables of an experiment's page."""

from collections import defaultdict
from statistics import fmean
from typing import Any

from gradatim.workflow.report import timing
from gradatim.workflow.report.page import Json
from gradatim.workflow.report.pair_tables import easy_and_hard
from gradatim.workflow.report.tables.table import (
    COUNT,
    NEVER,
    PERCENT,
    Column,
    Table,
    Tables,
    number,
    spelled,
)
from gradatim.workflow.report.verdict_views import verdict_tables

ARM, SEED = Column("Arm"), Column("Seed")
METRICS = {
    "test_bleu": number("BLEU"),
    "test_chrf": number("chrF"),
    "test_loss": number("Loss"),
    "test_perplexity": number("PPL"),
    "forced_accuracy": number("Accuracy, forced", PERCENT),
    "generated_accuracy": number("Accuracy, generated", PERCENT),
}
COSTS = {
    "step": number("Updates", COUNT),
    "target_tokens": number("Target tokens", COUNT),
    "seconds_with_scoring": number("Seconds", ",.1f"),
}


def experiment_tables(report: Json) -> Tables:
    tables = {
        **verdict_tables(report),
        "test-scores": _test_scores(report),
        "time-to-baseline": _time_to_baseline(report["time_to_baseline"]["seeds"]),
        "examples": easy_and_hard(report["examples"], report["corpus"]["languages"]),
    }
    if report["trials"]:
        rows = [[f"{t['percent']}%", t["dev_bleu"], t["seconds"]] for t in report["trials"]]
        columns = [Column("Pairs kept"), number("Dev BLEU"), number("Seconds", COUNT)]
        tables["trial-scores"] = Table(columns, rows)
    if report["budgets"]:
        tables["budget-means"] = _budget_means(report["budgets"])
    return tables


def _test_scores(report: Json) -> Table:
    rows, means = [], []
    for arm, mean in report["means"].items():
        runs = [run for run in report["runs"] if run["arm"] == arm]
        rows += [[arm, run["seed"], *map(run.get, METRICS), run["target_tokens"]] for run in runs]
        if len(runs) > 1:
            means.append(len(rows))
            tokens = fmean(run["target_tokens"] for run in runs)
            rows.append([arm, "mean", *map(mean.get, METRICS), tokens])
    return Table([ARM, SEED, *METRICS.values(), number("Tokens trained", COUNT)], rows, means)


def _time_to_baseline(seeds: list[Json]) -> Table:
    rows = [
        [arm, each["seed"], each["dev_bleu"], *((each[arm] or {}).get(c, NEVER) for c in COSTS)]
        for arm in ("baseline", "curriculum")
        for each in seeds
    ]
    return Table([ARM, SEED, number("Goal"), *COSTS.values()], rows)


def _budget_means(runs: list[Json]) -> Table:
    groups = defaultdict(list)
    for run in runs:
        groups[run["arm"], run["share"]].append(run)
    means = {
        "seconds_with_scoring": number("Seconds, with scoring", COUNT),
        "test_bleu": number("Test BLEU"),
    }
    rows = [
        [*group, *(fmean(run[key] for run in groups[group]) for key in means)]
        for group in sorted(groups)
    ]
    return Table([ARM, number("Share of the budget", PERCENT), *means.values()], rows)


def time_to_goal(report: Json, goal: float) -> Table:
    """When each arm reached a dev BLEU. A mean that left out a seed would flatter its arm."""
    rows: list[list[Any]] = []
    scoring = report["time_to_baseline"]["scoring_seconds"]
    for arm in report["means"]:
        runs = (run for run in report["runs"] if run["arm"] == arm)
        seeds = [timing.reach(run["curve"], goal, timing.charge(arm, scoring)) for run in runs]
        reached = [each for each in seeds if each]
        means = (
            fmean(each[cost] for each in reached) if reached == seeds else None for cost in COSTS
        )
        updates = (spelled(each["step"], COUNT) if each else NEVER for each in seeds)
        rows.append([arm, *means, " · ".join(updates)])
    return Table([ARM, *COSTS.values(), Column("Updates, by seed")], rows)
