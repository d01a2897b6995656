"""Gathers every number and sentence of an experiment's page. The result is also its JSON."""

import platform
from importlib.metadata import version
from pathlib import Path

import polars as pl

from gradatim.scoring.curriculum.shard_folder import HELD_OUT, MANIFEST
from gradatim.scoring.storage.files import read_json
from gradatim.scoring.storage.tables import read_table
from gradatim.scoring.text.word_counts import count_words
from gradatim.workflow.jobs import paths
from gradatim.workflow.jobs.cut_trials import trial_results
from gradatim.workflow.jobs.experiment import Experiment
from gradatim.workflow.report import breakdowns, corpus_data, timing, word_accuracy
from gradatim.workflow.report.arms import about_arms, evaluations, question_of
from gradatim.workflow.report.attention import with_attention
from gradatim.workflow.report.page import Json
from gradatim.workflow.report.runs import (
    BUDGET_KEYS,
    check_comparable,
    mean_metrics,
    read_arms,
)
from gradatim.workflow.report.translations import translations
from gradatim.workflow.report.verdicts import verdict_of, verdicts

PACKAGES = ("gradatim", "torch", "sentencepiece", "sacrebleu", "polars", "snakemake")


def gather(experiment: Experiment, command: str) -> Json:
    name, scorer = experiment.corpus, experiment.scorer
    shards, train = (
        Path(paths.SHARDS.format(corpus=name, scorer=scorer)),
        Path(paths.TRAIN.format(corpus=name)),
    )
    arms = read_arms(experiment.folders, experiment.beam)
    shorter = {
        share: read_arms(some, experiment.beam) for share, some in experiment.shorter.items()
    }
    check_comparable([run for runs in arms.values() for run in runs])
    for some in shorter.values():
        check_comparable(
            [arms["baseline"][0], *(run for runs in some.values() for run in runs)], BUDGET_KEYS
        )
    scoring = timing.scoring_seconds(experiment.timings)
    trials = trial_results(experiment.trials)
    if scoring is not None:
        scoring += sum(trial["seconds"] for trial in trials)
    percentiles = read_table(shards / HELD_OUT / "test.parquet", "percentile").to_series()
    about = about_arms(experiment, [run.record for runs in arms.values() for run in runs])
    corpus = about["corpus"]
    found = evaluations(experiment, corpus["languages"][1])
    evaluation = found[experiment.tests[0]]
    budgets = arms, *shorter.values()
    records = [run.record for some in budgets for runs in some.values() for run in runs]
    question = question_of(experiment, command, records)
    targets = corpus_data.sample_of(train, corpus["kept"]["train"], "target")
    lengths = count_words(pl.Series(evaluation.test.sources))
    shown = translations(evaluation, "baseline", "curriculum", experiment.seeds[0])
    firsts = {arm: arms[arm][0] for arm in ("baseline", "curriculum")}
    models = {arm: run.model for arm, run in firsts.items()}
    return {
        "kind": "experiment",
        **about,
        **verdicts(found, question),
        "scorer_settings": corpus_data.scorer_settings(name, scorer),
        "subwords_wanted": experiment.subwords_wanted,
        "controls": {arm: verdict_of(evaluation, question, arm) for arm in list(arms)[2:]},
        "trend": timing.baseline_trend(arms, shorter),
        "means": {arm: mean_metrics(runs) for arm, runs in arms.items()},
        "time_to_baseline": timing.time_to_baseline(arms, scoring),
        "budgets": timing.by_budget({**shorter, 1.0: arms}, scoring) if shorter else [],
        "trials": trials,
        "served": {run.record["seed"]: run.served() for run in arms["curriculum"]},
        "breakdowns": {
            "length": breakdowns.by_length(evaluation, lengths.to_numpy()),
            "difficulty": breakdowns.by_difficulty(evaluation, percentiles.to_numpy()),
            "difficulty_spearman": read_json(shards / MANIFEST)["held_out_spearman"],
            "frequency": word_accuracy.by_frequency(
                evaluation.test.references, evaluation.arms, targets.to_series()
            ),
            "frequency_pairs": len(targets),
        },
        "examples": corpus_data.examples(name, scorer),
        "translations": shown | {"losses": with_attention(shown["losses"], models)},
        "attention": {arm: run.attention for arm, run in firsts.items()},
        "versions": {
            "python": platform.python_version(),
            **{package: version(package) for package in PACKAGES},
        },
    }
