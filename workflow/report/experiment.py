"""Gathers every number and sentence of an experiment's page. The result is also its JSON."""

import platform
from importlib.metadata import version
from pathlib import Path

from gradatim.scoring.curriculum.shard_folder import HELD_OUT, MANIFEST
from gradatim.scoring.storage.files import read_json
from gradatim.scoring.storage.tables import read_table
from gradatim.scoring.text.word_counts import count_words
from gradatim.train.evaluation.comparison import Evaluation, EvaluationSet, Output
from gradatim.workflow.jobs import paths
from gradatim.workflow.jobs.cut_trials import trial_results
from gradatim.workflow.jobs.experiment import Experiment
from gradatim.workflow.report import breakdowns, corpus_data, timing, word_accuracy
from gradatim.workflow.report.page import Json
from gradatim.workflow.report.runs import (
    BUDGET_KEYS,
    check_comparable,
    mean_metrics,
    read_arms,
)
from gradatim.workflow.report.translations import translations
from gradatim.workflow.report.verdicts import Question, verdict_of, verdicts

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
    scoring = timing.scoring_seconds(experiment.timings)
    trials = trial_results(experiment.trials)
    if scoring is not None:
        scoring += sum(trial["seconds"] for trial in trials)
    test = read_table(shards / HELD_OUT / "test.parquet")
    others = test["other_references"].to_list() if "other_references" in test else ()
    evaluation = Evaluation(
        EvaluationSet(
            test["target"].to_list(),
            others,
            test["source"].to_list(),
            None,
            corpus["languages"][1],
            experiment.tokeniser,
        ),
        {
            arm: [Output(run.sentences["translation"].to_list()) for run in runs]
            for arm, runs in arms.items()
        },
    )
    seeds = [run.record["seed"] for run in arms["baseline"]]
    question = Question("baseline", "curriculum", seeds, len(seeds), 0.5)
    targets = corpus_data.sample_of(train, corpus["kept"]["train"], "target")
    firsts = {arm: arms[arm][0] for arm in ("baseline", "curriculum")}
    return {
        "corpus": {**corpus, "sha256": corpus_data.digests(name)},
        "scorer": scorer,
        "scorer_settings": corpus_data.scorer_settings(name, scorer),
        "pacing": experiment.pacing,
        "variant": experiment.variant,
        "subwords_wanted": experiment.subwords_wanted,
        **verdicts({"test": evaluation}, question),
        "controls": {arm: verdict_of(evaluation, question, arm) for arm in list(arms)[2:]},
        "trend": timing.baseline_trend(arms),
        "runs": [run.record for runs in arms.values() for run in runs],
        "means": {arm: mean_metrics(runs) for arm, runs in arms.items()},
        "time_to_baseline": timing.time_to_baseline(arms, scoring),
        "budgets": timing.by_budget({**shorter, 1.0: arms}, scoring) if shorter else [],
        "trials": trials,
        "served": {run.record["seed"]: run.served() for run in arms["curriculum"]},
        "breakdowns": {
            "length": breakdowns.by_length(evaluation, count_words(test["source"]).to_numpy()),
            "difficulty": breakdowns.by_difficulty(evaluation, test["percentile"].to_numpy()),
            "difficulty_spearman": read_json(shards / MANIFEST)["held_out_spearman"],
            "frequency": word_accuracy.by_frequency(
                evaluation.test.references, evaluation.arms, targets.to_series()
            ),
            "frequency_pairs": len(targets),
        },
        "examples": corpus_data.examples(name, scorer),
        "translations": translations(evaluation, "baseline", "curriculum", seeds[0]),
        "attention": {arm: run.attention for arm, run in firsts.items()},
        "versions": {
            "python": platform.python_version(),
            **{package: version(package) for package in PACKAGES},
        },
    }
