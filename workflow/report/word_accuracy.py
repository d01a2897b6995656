"""How well each arm translates common and rare words."""

from collections.abc import Mapping, Sequence

import polars as pl

from gradatim.scoring.text.words import words
from gradatim.train.evaluation.comparison import Output
from gradatim.workflow.report.page import Json

FREQUENCIES = {0: "unseen", 1: "1–4", 5: "5–19", 20: "20–99", 100: "100–999", 1000: "1,000+"}


def by_frequency(
    references: Sequence[str], arms: Mapping[str, Sequence[Output]], training_targets: pl.Series
) -> list[Json]:
    """The F-measure of words, by their count in the training targets."""
    frequencies = _listed(training_targets).group_by("word").len("frequency")
    wanted = _listed(pl.Series(references)).group_by("row", "word").len("wanted")
    floors, rows = list(FREQUENCIES), []
    floor = pl.max_horizontal(pl.when(pl.col("frequency") >= each).then(each) for each in floors)
    for arm, runs in arms.items():
        for run in runs:
            given = _listed(pl.Series(run.translations)).group_by("row", "word").len("given")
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
