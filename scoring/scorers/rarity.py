"""`rarity`: minus the sum of ln p(word), p being the word's share of its side of the training set."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from scoring.blocks import tallied
from scoring.chunks import Chunks, offsets_of, sums_between
from scoring.curriculum.sentences import Rows
from scoring.scorers.settings import Rarity
from scoring.scorers.sides import Scored, SideScorer, Text, reduced, tokens
from scoring.tables import Shard, read_table, write_table

# Costs are added as integers. The sum is then the same in any word order, so ties stay ties.
STEPS_PER_NAT = 2**32
_COUNTS = "counts.parquet"


class Scorer(SideScorer[Rarity]):
    is_cheap = True

    def fit(self, text: Text) -> None:
        def counted(_: Rows, sentences: pl.Series) -> pl.DataFrame:
            chunks = Chunks.of(sentences)
            words, places, offsets = self._words_in(chunks)
            counts = np.bincount(places, chunks.counts().repeat(np.diff(offsets)), len(words))
            return pl.DataFrame({"word": words, "count": counts.astype(np.int64)})

        write_table(tallied(text.map(counted)).sort("word"), text.fitted / _COUNTS)

    def scores(self, text: Text, shard: Shard) -> Iterator[Scored]:
        known, counts = (column.to_numpy() for column in read_table(text.fitted / _COUNTS))
        costs = np.rint(np.log(counts.sum() / counts) * STEPS_PER_NAT).astype(np.int64)

        def rarity(sentences: pl.Series) -> pl.Series:
            chunks = Chunks.of(sentences)
            words, places, offsets = self._words_in(chunks)
            by_chunk = sums_between(costs[np.searchsorted(known, words)][places], offsets)
            return reduced(
                pl.Series(chunks.sums(by_chunk) / STEPS_PER_NAT), sentences, self.settings
            )

        return text.scored(rarity, shard)

    def _words_in(self, chunks: Chunks) -> tuple[NDArray[np.uint64], Rows, Rows]:
        """The distinct words' hashes; the chunks' words as places in those; and each chunk's offset.

        The hashes are sorted, which makes finding them in a large vocabulary several times faster.
        """
        unit = self.settings.unit
        words = pl.concat_list(pl.first()) if unit == "piece" else tokens(unit)
        lists = chunks.distinct.to_frame().select(words).to_series()
        hashes = lists.explode(empty_as_null=False).hash().to_numpy()
        return *np.unique(hashes, return_inverse=True), offsets_of(lists)
