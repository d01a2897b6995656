"""Clears sentences that are made of the corpus's own words, whatever an identifier may take them for."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from gradatim.scoring.storage.blocks import map_in_threads, summed_counts
from gradatim.scoring.text.chunks import sums_between
from gradatim.scoring.text.tokens import Tokenised, chunk_tokens

# A word is the corpus's own if it occurs this many times more often outside the suspects than in them.
OWN_WORD_ODDS = 4


def word_counts(blocks: list[pl.DataFrame], side: str) -> pl.DataFrame:
    return summed_counts(
        map_in_threads(lambda block: Tokenised(block[side], "word").counts(), blocks)
    )


@dataclass(frozen=True)
class OwnWords:
    words: pl.Series

    @classmethod
    def of(cls, every: pl.DataFrame, suspect: pl.DataFrame) -> OwnWords:
        """Takes the `word_counts` of some sentences, and those of the suspects among them."""
        against = suspect.with_columns(pl.col("count") * -(OWN_WORD_ODDS + 1))
        return cls(summed_counts([every, against]).filter(pl.col("count") > 0)["word"])

    def fill(self, texts: pl.Series) -> pl.Series:
        """Whether they are over half of each sentence's words. Digits and marks say nothing."""
        chunks, words, offsets = chunk_tokens(texts, "word")
        encoded = words.to_arrow().dictionary_encode()
        distinct = pl.Series(encoded.dictionary)
        votes = (
            np.where(distinct.is_in(self.words.implode()), 1, -1)
            * distinct.str.contains(r"\p{L}").to_numpy()
        )
        # The votes' sum is in the high bits and their number in the low, so that one pass adds both.
        packed = ((votes << 32) + np.abs(votes)).take(encoded.indices.to_numpy())
        sums = chunks.sums(sums_between(packed, offsets))
        return pl.Series((sums >> 32 > 0) | (sums == 0))
