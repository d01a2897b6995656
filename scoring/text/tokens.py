"""Adds up a cost for each token of a sentence, looking at each distinct chunk once."""

from collections.abc import Callable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gradatim.scoring.curriculum.sentences import Rows, Sentences
from gradatim.scoring.scorers.settings import TextScorer, Unit
from gradatim.scoring.scorers.sides import reduced, tokens
from gradatim.scoring.text.chunks import Chunks, offsets_of, sums_between

# Costs are added as integers. The sum is then the same in any word order, so ties stay ties.
STEPS_A_UNIT = 2**32


def chunk_tokens(chunks: Chunks, unit: Unit) -> tuple[pl.Series, Rows]:
    """The tokens of the distinct chunks, end to end, and each chunk's offset in them."""
    split = pl.concat_list(pl.first()) if unit == "piece" else tokens(unit)
    lists = chunks.distinct.to_frame().select(split).to_series()
    return lists.explode(empty_as_null=False), offsets_of(lists)


class Tokenised:
    """A block of sentences as tokens. With `letters`, each token is cut to that many."""

    def __init__(self, sentences: pl.Series, unit: Unit, letters: int | None = None) -> None:
        self._chunks = Chunks.of(sentences)
        found, self._offsets = chunk_tokens(self._chunks, unit)
        found = found.cast(pl.String)
        self._tokens = found.str.head(letters) if letters else found

    def counts(self) -> pl.DataFrame:
        counts = self._chunks.counts().repeat(np.diff(self._offsets))
        return pl.DataFrame({"word": self._tokens, "count": counts})

    def numbered(self, known: pl.Series) -> Sentences:
        """Known tokens count from 1, and the rest are 0."""
        indices = self._tokens.cast(pl.Enum(known), strict=False).to_physical()
        numbers = (indices.cast(pl.Int32) + 1).fill_null(0).to_numpy()
        by_chunk = Sentences(numbers, self._offsets[:-1], np.diff(self._offsets))
        flat = by_chunk.select(self._chunks.numbers).flat()
        return Sentences.end_to_end(flat, self._chunks.sums(by_chunk.lengths))


def summed_costs(
    sentences: pl.Series, costs: Callable[[pl.Series], NDArray[np.float64]], settings: TextScorer
) -> pl.Series:
    chunks = Chunks.of(sentences)
    found, offsets = chunk_tokens(chunks, settings.unit)
    by_chunk = sums_between(np.rint(costs(found) * STEPS_A_UNIT).astype(np.int64), offsets)
    return reduced(pl.Series(chunks.sums(by_chunk) / STEPS_A_UNIT), sentences, settings)
