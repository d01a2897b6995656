"""What the text scorers share: reading each side as tokens, and making a difficulty of two scores."""

from collections.abc import Callable
from pathlib import Path

import polars as pl

from scoring.scorers.settings import TextScorer
from scoring.tables import SIDES, read_table, scan_table, write_table
from scoring.words import words

# From a frame with a list of `tokens` a sentence to each sentence's summed cost.
SentenceCosts = Callable[[pl.DataFrame], pl.Series]


def score_sides(costs: SentenceCosts, table: Path, output: Path, settings: TextScorer) -> None:
    """Scores both sides of `table`: train.parquet, or pieces.parquet when the unit is the piece."""
    scores = read_table(table, "id")
    for side in SIDES:
        tokens = pl.col(f"{side}_ids") if settings.unit == "piece" else words(pl.col(side))
        sentences = scan_table(table).select(tokens=tokens).collect(engine="streaming")
        score = costs(sentences).cast(pl.Float64)
        if settings.reduce == "mean":
            score /= sentences["tokens"].list.len().clip(lower_bound=1)
        scores = scores.with_columns(score.alias(f"{side}_score"))
    counted = SIDES if settings.side == "both" else (settings.side,)
    difficulty = pl.sum_horizontal(f"{side}_score" for side in counted)
    write_table(
        scores.select("id", difficulty.alias("difficulty"), pl.exclude("id")),
        output,
        {"scorer": settings.model_dump()},
    )
