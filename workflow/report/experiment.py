"""Gathers every number and sentence of an experiment's page. The result is also its JSON."""

import platform
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

from gradatim.scoring.curriculum.shard_folder import HELD_OUT, MANIFEST
from gradatim.scoring.storage.files import read_json
from gradatim.scoring.storage.tables import read_table
from gradatim.train.evaluation.significance import compare
from gradatim.workflow.jobs import paths
from gradatim.workflow.jobs.cut_trials import trial_results
from gradatim.workflow.jobs.experiment import Experiment
from gradatim.workflow.report import breakdowns, corpus_data, timing
from gradatim.workflow.report.runs import (
    BUDGET_KEYS,
    Json,
    bleu_counts,
    check_comparable,
    mean_metrics,
    read_arms,
)
from gradatim.workflow.report.translations import translations

PACKAGES = ("gradatim", "torch", "sentencepiece", "sacrebleu", "polars", "snakemake")


def gather(experiment: Experiment) -> Json:
    name, scorer = experiment.corpus, experiment.scorer
    shards, train = (
        Path(paths.SHARDS.format(corpus=name, scorer=scorer)),
        Path(paths.TRAIN.format(corpus=name)),
    )
    corpus = corpus_data.about_corpus(experiment.corpus, experiment.credits)
    arms = read_arms(experiment.folders, experiment.beam)
    shorter = {
        share: read_arms(some, experiment.beam) for share, some in experiment.shorter.items()
    }
    check_comparable([run for runs in arms.values() for run in runs])
    for some in shorter.values():
        check_comparable(
            [arms["baseline"][0], *(run for runs in some.values() for run in runs)], BUDGET_KEYS
        )
    counts = {arm: bleu_counts(runs) for arm, runs in arms.items()}
    verdicts = {arm: asdict(compare(counts["baseline"], counts[arm])) for arm in list(arms)[1:]}
    scoring = timing.scoring_seconds(experiment.timings)
    trials = trial_results(experiment.trials)
    if scoring is not None:
        scoring += sum(trial["seconds"] for trial in trials)
    test = read_table(shards / HELD_OUT / "test.parquet")
    targets = corpus_data.sample_of(train, corpus["kept"]["train"], "target")
    firsts = {arm: arms[arm][0] for arm in ("baseline", "curriculum")}
    return {
        "corpus": {**corpus, "sha256": corpus_data.digests(name)},
        "scorer": scorer,
        "scorer_settings": corpus_data.scorer_settings(name, scorer),
        "pacing": experiment.pacing,
        "variant": experiment.variant,
        "subwords_wanted": experiment.subwords_wanted,
        "verdict": verdicts.pop("curriculum"),
        "controls": verdicts,
        "trend": timing.baseline_trend(arms),
        "runs": [run.record for runs in arms.values() for run in runs],
        "means": {arm: mean_metrics(runs) for arm, runs in arms.items()},
        "time_to_baseline": timing.time_to_baseline(arms, scoring),
        "budgets": timing.by_budget({**shorter, 1.0: arms}, scoring) if shorter else [],
        "trials": trials,
        "served": {run.record["seed"]: run.served() for run in arms["curriculum"]},
        "breakdowns": {
            "length": breakdowns.by_length(test, arms),
            "difficulty": breakdowns.by_difficulty(test, arms),
            "difficulty_spearman": read_json(shards / MANIFEST)["held_out_spearman"],
            "frequency": breakdowns.by_frequency(test, arms, targets.to_series()),
            "frequency_pairs": len(targets),
        },
        "examples": corpus_data.examples(name, scorer),
        "translations": translations(test, **firsts),
        "attention": {arm: run.attention for arm, run in firsts.items()},
        "versions": {
            "python": platform.python_version(),
            **{package: version(package) for package in PACKAGES},
        },
    }
