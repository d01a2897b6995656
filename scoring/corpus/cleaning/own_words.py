"""Clears sentences that are made of the corpus's own words, whatever an identifier may take them for."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from gradatim.scoring.storage.blocks import map_in_threads, summed_counts
from gradatim.scoring.text.chunks import Chunks, sums_between
from gradatim.scoring.text.tokens import Tokenised, chunk_tokens

# A word is the corpus's own if it occurs this many times more often outside the suspects than in them.
OWN_WORD_ODDS = 4


class OwnWords:
    def __init__(self, blocks: Iterable[pl.DataFrame], side: str, suspects: pl.Series) -> None:
        """Learns the words of one side of these pairs. `suspects` has the ids of the doubtful ones."""

        def counted(block: pl.DataFrame) -> pl.DataFrame:
            doubtful = block[side].filter(block["id"].is_in(suspects.implode()))
            every, against = (
                Tokenised(texts, "word").counts() for texts in (block[side], doubtful)
            )
            return every.vstack(against.with_columns(pl.col("count") * -(OWN_WORD_ODDS + 1)))

        counts = summed_counts(map_in_threads(counted, blocks))
        self._words = counts.filter(pl.col("count") > 0)["word"].implode()

    def fill(self, texts: pl.Series) -> pl.Series:
        """Whether they are over half of each sentence's words. Digits and marks say nothing."""
        chunks = Chunks.of(texts)
        words, offsets = chunk_tokens(chunks, "word")
        encoded = words.to_arrow().dictionary_encode()
        distinct = pl.Series(encoded.dictionary)
        votes = (
            np.where(distinct.is_in(self._words), 1, -1)
            * distinct.str.contains(r"\p{L}").to_numpy()
        )
        # The votes' sum is in the high bits and their number in the low, so that one pass adds both.
        packed = ((votes << 32) + np.abs(votes)).take(encoded.indices.to_numpy())
        sums = chunks.sums(sums_between(packed, offsets))
        return pl.Series((sums >> 32 > 0) | (sums == 0))
