"""Clears sentences that an identifier took for foreign, but that are made of the corpus's own words."""

import polars as pl

from gradatim.scoring.text.words import words

SAMPLE_PAIRS = 100_000
# A word is the corpus's own if it occurs this many times more often outside the suspects than in them.
OWN_WORD_ODDS = 4


def word_counts(texts: pl.Series, is_suspect: pl.Series) -> pl.DataFrame:
    """Each `word`, with a `count` that is positive if these sentences show it to be the corpus's own."""
    weight = pl.when(is_suspect).then(-OWN_WORD_ODDS).otherwise(1).cast(pl.Int64)
    occurrences = pl.select(word=words(pl.lit(texts)), count=weight).explode("word")
    return occurrences.drop_nulls().group_by("word").agg(pl.sum("count"))


def has_own_words(texts: pl.Series, counts: pl.DataFrame) -> pl.Series:
    """Whether over half of each sentence's words are the corpus's own. Digits and marks say nothing."""
    own = counts.filter(pl.col("count") > 0)["word"].implode()
    lettered = words(pl.lit(texts)).list.filter(pl.element().str.contains(r"\p{L}"))
    share = lettered.list.eval(pl.element().is_in(own)).list.mean()
    return pl.select(share.fill_null(1) > 0.5).to_series()
