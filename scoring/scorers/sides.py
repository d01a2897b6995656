"""What the text scorers share: reading each side as tokens, and making a difficulty of two scores."""

from collections.abc import Callable
from pathlib import Path

import polars as pl

from scoring.scorers.settings import TextScorer
from scoring.tables import SIDES, on_both_sides, scan_table, write_table
from scoring.word_counts import count_words
from scoring.words import words


def tokens(sentences: pl.Series) -> pl.Series:
    """A list a sentence: the words of a text, or the piece ids as they are."""
    if sentences.dtype != pl.String:
        return sentences
    return sentences.to_frame().select(words(pl.first())).to_series()


def token_counts(sentences: pl.Series) -> pl.Series:
    return count_words(sentences) if sentences.dtype == pl.String else sentences.list.len()


def score_sides(
    costs: Callable[[pl.Series], pl.Series], table: Path, output: Path, settings: TextScorer
) -> None:
    """`costs` gives each sentence of a side its summed cost.

    `table` is train.parquet, or pieces.parquet when the unit is the piece.
    """
    suffix = "_ids" if settings.unit == "piece" else ""
    columns = {side: side + suffix for side in SIDES}
    pairs = scan_table(table).select("id", **columns).collect()

    def scored(sentences: pl.Series) -> pl.Series:
        score = costs(sentences).cast(pl.Float64)
        if settings.reduce == "mean":
            score /= token_counts(sentences).clip(lower_bound=1)
        return score.alias(f"{sentences.name}_score")

    scores = pairs.select("id", *on_both_sides(scored, pairs))
    counted = SIDES if settings.side == "both" else (settings.side,)
    difficulty = pl.sum_horizontal(f"{side}_score" for side in counted)
    write_table(
        scores.select("id", difficulty.alias("difficulty"), pl.exclude("id")),
        output,
        {"scorer": settings.model_dump()},
    )
