"""A unigram model: each token's count in a text, looked up by the token's hash."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gradatim.scoring.curriculum.sentences import Rows
from gradatim.scoring.scorers.base import Unit
from gradatim.scoring.text.tokens import chunk_tokens


def count_tokens(sentences: pl.Series, unit: Unit) -> pl.DataFrame:
    """Returns each distinct token's hash as `word`, with its `count`."""
    chunks, words, offsets = chunk_tokens(sentences, unit)
    hashes, places = _distinct_hashes(words)
    counts = np.bincount(places, chunks.counts().repeat(np.diff(offsets)), len(hashes))
    return pl.DataFrame({"word": hashes, "count": counts.astype(np.int64)})


class UnigramModel:
    def __init__(self, counts: pl.DataFrame) -> None:
        """`counts` is as from `count_tokens`, sorted by `word`."""
        self._hashes, totals = (column.to_numpy() for column in counts)
        self._costs: NDArray[np.float64] = np.log(totals.sum() / totals)
        self._unseen_cost = np.log(max(1, totals.sum()))

    def costs(self, words: pl.Series) -> NDArray[np.float64]:
        """Returns -ln p of each of these words. An unseen word costs as much as one seen once."""
        # Sorted hashes are found much faster in a large vocabulary.
        hashes, places = _distinct_hashes(words)
        rows = np.searchsorted(self._hashes, hashes).clip(max=len(self._hashes) - 1)
        costs: NDArray[np.float64] = np.where(
            self._hashes[rows] == hashes, self._costs[rows], self._unseen_cost
        )
        return costs[places]


def _distinct_hashes(words: pl.Series) -> tuple[NDArray[np.uint64], Rows]:
    """Returns the distinct hashes, sorted, and each word's index among them."""
    return np.unique(words.hash().to_numpy(), return_inverse=True)
