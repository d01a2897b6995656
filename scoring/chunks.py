"""Text as numbers for its distinct chunks, so that costly work on a chunk is done once a block."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray


@dataclass(frozen=True)
class Chunks:
    """A chunk is what spaces divide, or an element of a list. No word or BPE piece spans two."""

    distinct: pl.Series
    numbers: NDArray[np.int32]  # all the chunks end to end, as places in `distinct`
    offsets: NDArray[np.int64]  # of the sentences in `numbers`

    @classmethod
    def of(cls, sentences: pl.Series) -> "Chunks":
        lists = sentences.str.split(" ") if sentences.dtype == pl.String else sentences
        encoded = lists.explode(empty_as_null=False).to_arrow().dictionary_encode()
        return cls(pl.Series(encoded.dictionary), encoded.indices.to_numpy(), offsets_of(lists))

    def counts(self) -> NDArray[np.int64]:
        return np.bincount(self.numbers, minlength=len(self.distinct))

    def sums(self, values: NDArray[np.int64]) -> NDArray[np.int64]:
        """By sentence, given a value for each distinct chunk."""
        return sums_between(values.take(self.numbers), self.offsets)


def offsets_of(lists: pl.Series) -> NDArray[np.int64]:
    return np.append(0, lists.list.len().cast(pl.Int64).cum_sum().to_numpy())


def sums_between(values: NDArray[np.int64], offsets: NDArray[np.int64]) -> NDArray[np.int64]:
    # The running total may wrap around; the differences are still exact.
    running = np.zeros(len(values) + 1, dtype=np.int64)
    np.cumsum(values, out=running[1:])
    return np.diff(running[offsets])
