"""Splits sentences into tokens, counts them, and adds up their costs. Each distinct chunk is split once."""

from collections.abc import Callable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gradatim.scoring.curriculum.sentences import Rows, Sentences
from gradatim.scoring.scorers.base import TokenScorer, Unit
from gradatim.scoring.text.chunks import Chunks, offsets_of, sums_between
from gradatim.scoring.text.utf8 import joined_bytes, strings
from gradatim.scoring.text.word_counts import count_words
from gradatim.scoring.text.words import cased_words, words

# Costs are added as integers. The sum is then the same in any word order, so ties stay ties.
STEPS_A_UNIT = 2**32


def tokens(unit: Unit, cased: bool = False) -> pl.Expr:
    """The first column's sentences as lists of tokens. For `piece`, it holds such lists already."""
    sentences = pl.first()
    spaced = sentences.str.split(" ").list.filter(pl.element() != "")
    found = cased_words(sentences) if cased else words(sentences)
    return {"word": found, "space": spaced, "piece": sentences}[unit]


def token_counts(sentences: pl.Series, unit: Unit) -> pl.Series:
    if unit == "word":
        return count_words(sentences)
    return sentences.to_frame().select(tokens(unit).list.len()).to_series()


def reduced(costs: pl.Series, sentences: pl.Series, settings: TokenScorer) -> pl.Series:
    """Returns summed costs as they are, or divided by the number of tokens, as `reduce` says."""
    if settings.reduce == "sum":
        return costs
    # In NumPy, since Polars rounds differently when a block has one row.
    counts = token_counts(sentences, settings.unit).to_numpy()
    return pl.Series(costs.to_numpy() / counts.clip(min=1))


def chunk_tokens(
    sentences: pl.Series, unit: Unit, cased: bool = False
) -> tuple[Chunks, pl.Series, Rows]:
    """The chunks, the tokens of the distinct ones end to end, and each one's offset in those."""
    chunks = Chunks.of(sentences, by_character=unit == "word")
    split = pl.concat_list(pl.first()) if unit == "piece" else tokens(unit, cased)
    lists = chunks.distinct.to_frame().select(split).to_series()
    return chunks, lists.explode(empty_as_null=False), offsets_of(lists)


class Tokenised:
    """A block of sentences as tokens. With `letters`, each token is cut to that many."""

    def __init__(
        self, sentences: pl.Series, unit: Unit, letters: int | None = None, cased: bool = False
    ) -> None:
        self._chunks, found, self._offsets = chunk_tokens(sentences, unit, cased)
        found = found.cast(pl.String)
        # The distinct chunks' tokens, end to end. Rewriting them rewrites the sentences.
        self.tokens = found.str.head(letters) if letters else found

    def counts(self) -> pl.DataFrame:
        counts = self._chunks.counts().repeat(np.diff(self._offsets))
        return pl.DataFrame({"word": self.tokens, "count": counts})

    def numbered(self, known: pl.Series) -> Sentences:
        """Replaces each token by its place in `known`, from 1. Other tokens become 0."""
        indices = self.tokens.cast(pl.Enum(known), strict=False).to_physical()
        return self.replaced((indices.cast(pl.Int32) + 1).fill_null(0).to_numpy())

    def replaced(self, numbers: NDArray[np.integer]) -> Sentences:
        """Returns the sentences with each of `tokens` replaced by the number in its place."""
        size = numbers.itemsize
        content, offsets = self._chunks.spelt(numbers, size * self._offsets)
        return Sentences(
            np.frombuffer(content, numbers.dtype), offsets[:-1] // size, np.diff(offsets) // size
        )

    def spaced(self) -> pl.Series:
        """Returns each sentence's tokens, joined by spaces."""
        text, starts = joined_bytes(self.tokens)
        content, offsets = self._chunks.spelt(text, starts[self._offsets])
        return pl.Series(strings(content, offsets)).str.strip_suffix(" ")


def summed_costs(
    sentences: pl.Series, costs: Callable[[pl.Series], NDArray[np.float64]], settings: TokenScorer
) -> pl.Series:
    chunks, found, offsets = chunk_tokens(sentences, settings.unit)
    by_chunk = sums_between(np.rint(costs(found) * STEPS_A_UNIT).astype(np.int64), offsets)
    return reduced(pl.Series(chunks.sums(by_chunk) / STEPS_A_UNIT), sentences, settings)
