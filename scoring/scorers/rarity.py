"""`rarity`: minus the sum of ln p(word), p being the word's share of its side of the training set."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gradatim.scoring.curriculum.sentences import Rows
from gradatim.scoring.scorers.settings import Rarity
from gradatim.scoring.scorers.sides import Scored, SideScorer, Text
from gradatim.scoring.storage.blocks import tallied
from gradatim.scoring.storage.tables import Shard, read_table, write_table
from gradatim.scoring.text.chunks import Chunks
from gradatim.scoring.text.tokens import chunk_tokens, summed_costs

_COUNTS = "counts.parquet"


class Scorer(SideScorer[Rarity]):
    is_cheap = True

    def fit(self, text: Text) -> None:
        def counted(_: Rows, sentences: pl.Series) -> pl.DataFrame:
            chunks = Chunks.of(sentences)
            words, offsets = chunk_tokens(chunks, self.settings.unit)
            hashes, places = _distinct_hashes(words)
            counts = np.bincount(places, chunks.counts().repeat(np.diff(offsets)), len(hashes))
            return pl.DataFrame({"word": hashes, "count": counts.astype(np.int64)})

        write_table(tallied(text.map(counted)).sort("word"), text.fitted / _COUNTS)

    def scores(self, text: Text, shard: Shard) -> Iterator[Scored]:
        known, counts = (column.to_numpy() for column in read_table(text.fitted / _COUNTS))
        rarities: NDArray[np.float64] = np.log(counts.sum() / counts)

        def costs(words: pl.Series) -> NDArray[np.float64]:
            hashes, places = _distinct_hashes(words)
            return rarities[np.searchsorted(known, hashes)][places]

        return text.scored(lambda sentences: summed_costs(sentences, costs, self.settings), shard)


def _distinct_hashes(words: pl.Series) -> tuple[NDArray[np.uint64], Rows]:
    """And each word's place in them. Sorted, they are found much faster in a large vocabulary."""
    return np.unique(words.hash().to_numpy(), return_inverse=True)
