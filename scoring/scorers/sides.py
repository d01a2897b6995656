"""What the text scorers share: reading each side as tokens, and making a difficulty of two scores."""

from collections.abc import Callable, Container, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from scoring.errors import InputError
from scoring.scorers.settings import SidedScorer, TextScorer, Unit
from scoring.tables import SIDES, on_both_sides, scan_table, write_table
from scoring.word_counts import count_words
from scoring.words import words

# A model that knows fewer of the words than this was made from text that is cut up differently.
KNOWN_WORDS = 0.5


def tokens(unit: Unit) -> pl.Expr:
    """The first column's sentences as lists. For `piece`, that column holds piece ids already."""
    sentences = pl.first()
    spaced = sentences.str.split(" ").list.filter(pl.element() != "")
    return {"word": words(sentences), "space": spaced, "piece": sentences}[unit]


def token_counts(sentences: pl.Series, unit: Unit) -> pl.Series:
    if unit == "word":
        return count_words(sentences)
    return sentences.to_frame().select(tokens(unit).list.len()).to_series()


def reduced(costs: pl.Series, sentences: pl.Series, settings: TextScorer) -> pl.Series:
    """Summed costs as they are, or by token."""
    if settings.reduce == "sum":
        return costs
    return costs / token_counts(sentences, settings.unit).clip(lower_bound=1)


def check_known(path: Path, known: Container[str], sentences: pl.Series, unit: Unit) -> None:
    sample = sentences.gather_every(max(1, len(sentences) // 1000)).to_frame()
    found = sample.select(tokens(unit).explode(empty_as_null=False)).to_series()
    if (count := sum(word in known for word in found)) < KNOWN_WORDS * len(found):
        raise InputError(
            f"{path} knows only {count / len(found):.0%} of the words to score. Check its language, and "
            "`unit`: `word` is lower-cased with punctuation split off, `space` is the text as it is."
        )


def score_sides(
    score: Callable[[pl.Series], pl.Series],
    table: Path,
    output: Path,
    settings: SidedScorer,
    costly: bool = False,
    found: Mapping[str, Any] | None = None,
) -> None:
    """`score` gives each sentence of a side its score.

    `table` is train.parquet, or pieces.parquet when the unit is the piece. A `costly` scorer scores
    only the sides that count, one at a time. What it has `found` by then is stored with its settings.
    """
    suffix = "_ids" if settings.reads_pieces() else ""
    sides = settings.counted_sides() if costly else SIDES
    pairs = scan_table(table).select("id", **{side: side + suffix for side in sides}).collect()

    def scored(sentences: pl.Series) -> pl.Series:
        return score(sentences).cast(pl.Float64).alias(f"{sentences.name}_score")

    columns = [scored(pairs[side]) for side in sides] if costly else on_both_sides(scored, pairs)
    scores = pairs.select("id", *columns)
    difficulty = pl.sum_horizontal(f"{side}_score" for side in settings.counted_sides())
    write_table(
        scores.select("id", difficulty.alias("difficulty"), pl.exclude("id")),
        output,
        {"scorer": {**settings.model_dump(), **(found or {})}},
    )
