"""Sentences as piece ids in flat arrays, which may be mapped from disk."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Rows = NDArray[np.int64]
COUNTED_ROWS = 1 << 20  # at a time


@dataclass(frozen=True)
class Sentences:
    """Sentence i is `pieces[starts[i] : starts[i] + lengths[i]]`."""

    pieces: NDArray[np.integer]
    starts: NDArray[np.int64]
    lengths: NDArray[np.int64]

    @classmethod
    def from_lists(cls, sentences: Sequence[Sequence[int]]) -> "Sentences":
        lengths = np.fromiter(map(len, sentences), np.int64, len(sentences))
        pieces = np.fromiter(chain.from_iterable(sentences), np.int32, lengths.sum())
        return cls.end_to_end(pieces, lengths)

    @classmethod
    def end_to_end(cls, pieces: NDArray[np.integer], lengths: NDArray[np.int64]) -> "Sentences":
        return cls(pieces, np.cumsum(lengths) - lengths, lengths)

    def __len__(self) -> int:
        return len(self.lengths)

    def flat(self) -> NDArray[np.integer]:
        """Returns the pieces of just these sentences, end to end."""
        jumps = self.starts - (np.cumsum(self.lengths) - self.lengths)
        places = np.repeat(jumps, self.lengths)
        places += np.arange(len(places))
        return self.pieces.take(places)

    def select(self, rows: NDArray[np.integer]) -> "Sentences":
        return Sentences(self.pieces, self.starts.take(rows), self.lengths.take(rows))

    def cut(self, longest: int) -> "Sentences":
        return Sentences(self.pieces, self.starts, np.minimum(self.lengths, longest))


@dataclass(frozen=True)
class Column:
    """One side of a corpus. Only the rows asked for are looked at, so its size costs nothing."""

    pieces: NDArray[np.integer]
    offsets: NDArray[np.int64]  # from 0, and one more than there are sentences
    longest: int = np.iinfo(np.int64).max

    @classmethod
    def from_arrow(cls, lists: pa.Array, shift: int) -> "Column":
        offsets = lists.offsets.to_numpy().astype(np.int64)
        return cls(lists.flatten().to_numpy() + shift, offsets - offsets[0])

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def select(self, rows: Rows) -> Sentences:
        starts = self.offsets[rows]
        return Sentences(self.pieces, starts, self.offsets[rows + 1] - starts).cut(self.longest)


@dataclass(frozen=True)
class SortedPairs:
    """A corpus's two sides as subword ids, easiest pair first."""

    sources: Column
    targets: Column

    def __len__(self) -> int:
        return len(self.targets)

    def cut(self, longest: int) -> "SortedPairs":
        return SortedPairs(*(replace(side, longest=longest) for side in vars(self).values()))

    def target_tokens(self, rows: Rows) -> NDArray[np.int64]:
        return self.targets.select(rows).lengths + 1  # EOS is a target token too

    def all_target_tokens(self) -> int:
        return sum(
            int(self.target_tokens(np.arange(start, min(start + COUNTED_ROWS, len(self)))).sum())
            for start in range(0, len(self), COUNTED_ROWS)
        )
