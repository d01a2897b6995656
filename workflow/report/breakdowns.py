"""Where in the test set the arms differ: by length, by difficulty, and by how common a word is."""

from statistics import fmean

import numpy as np
import polars as pl

from gradatim.scoring.text.word_counts import count_words
from gradatim.scoring.text.words import words
from gradatim.train.evaluation.significance import bleu_of
from gradatim.workflow.report.runs import Arms, Json, bleu_counts

GROUPS = 5
FREQUENCIES = {0: "unseen", 1: "1–4", 5: "5–19", 20: "20–99", 100: "100–999", 1000: "1,000+"}


def by_length(test: pl.DataFrame, arms: Arms) -> list[Json]:
    """Groups of about equal size, which never split a length."""
    lengths = count_words(test["source"])
    groups = (lengths.rank("min") - 1) * GROUPS // len(lengths)
    least, most = pl.min("length").over("group"), pl.max("length").over("group")
    named = pl.DataFrame({"length": lengths, "group": groups}).select(
        pl.concat_str(least, pl.when(most > least).then(most), separator="–", ignore_nulls=True)
    )
    return _bleu_by(named.to_series(), lengths, arms)


def by_difficulty(test: pl.DataFrame, arms: Arms) -> list[Json]:
    width = 100 // GROUPS
    starts = ((test["percentile"] * GROUPS).ceil().cast(pl.Int64) - 1) * width
    return _bleu_by(
        pl.select(pl.format("{}–{}%", starts, starts + width)).to_series(), starts, arms
    )


def _bleu_by(labels: pl.Series, order: pl.Series, arms: Arms) -> list[Json]:
    counts = {arm: bleu_counts(runs) for arm, runs in arms.items()}
    return [
        {
            "group": label,
            "sentences": len(rows),
            "arm": arm,
            "bleu": fmean(map(bleu_of, counts[arm][:, rows].sum(1))),
        }
        for label in labels.gather(order.arg_sort()).unique(maintain_order=True)
        for rows in [np.flatnonzero(labels == label)]
        for arm in arms
    ]


def by_frequency(test: pl.DataFrame, arms: Arms, training_targets: pl.Series) -> list[Json]:
    """The F-measure of words, by their count in the training targets."""
    frequencies = _listed(training_targets).group_by("word").len("frequency")
    wanted = _listed(test["target"]).group_by("row", "word").len("wanted")
    floors, rows = list(FREQUENCIES), []
    floor = pl.max_horizontal(pl.when(pl.col("frequency") >= each).then(each) for each in floors)
    for arm, runs in arms.items():
        for run in runs:
            given = _listed(run.sentences["translation"]).group_by("row", "word").len("given")
            both = wanted.join(given, on=["row", "word"], how="full", coalesce=True)
            both = both.join(frequencies, on="word", how="left").fill_null(0)
            matches = pl.min_horizontal("wanted", "given").sum()
            rows.append(
                both.group_by(floor.alias("floor")).agg(
                    arm=pl.lit(arm),
                    words=pl.sum("wanted"),
                    f_measure=2.0 * matches / (pl.sum("wanted") + pl.sum("given")),
                )
            )
    means = pl.concat(rows).group_by("floor", "arm").agg(pl.max("words"), pl.mean("f_measure"))
    return (
        means.filter(pl.col("words") > 0)
        .sort("floor", "arm")
        .select(pl.col("floor").replace_strict(FREQUENCIES).alias("group"), pl.exclude("floor"))
        .to_dicts()
    )


def _listed(sentences: pl.Series) -> pl.DataFrame:
    lists = sentences.to_frame().select(word=words(pl.first()))
    return lists.with_row_index("row").explode("word", empty_as_null=False)
