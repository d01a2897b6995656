"""MinHash signatures of pairs. Two agree in about the share of words that their pairs have in common."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import IO

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gradatim.scoring.storage.files import SIDES
from gradatim.scoring.storage.hashing import text_hashes
from gradatim.scoring.text.chunks import sums_between
from gradatim.scoring.text.tokens import Tokenised

SIGNATURE_VALUES = 64
GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # of Knuth's multiplicative hash
_ORDERS = np.arange(SIGNATURE_VALUES, dtype=np.uint32)[:, None]
# A hash's top bits are its word's place in an order.
_PLACE_SHIFT = 32 - (SIGNATURE_VALUES - 1).bit_length()
_SIGNED_WORDS = 4000  # at a time, so that all their places stay in the processor's cache
# Of a file of signatures at a time, since every page that is read through a map counts as memory.
MAPPED_ROWS = 4_000_000
Signatures = NDArray[np.uint16]


def signatures(pairs: pl.DataFrame) -> Signatures:
    """Returns a row of MinHash values for each pair: its first word in each of 64 orders, in 16 bits.

    As in SuperMinHash (Ertl 2017), a word takes each of 64 places in just one order. So all of a pair's
    words come first about equally often, which gives closer estimates than independent orders do.
    """
    hashes, offsets = _features(pairs)
    mixed = (hashes + GOLDEN) * GOLDEN
    words = (mixed >> 32).astype(np.uint32)
    strides = (mixed >> 16 | 1).astype(np.uint32) << _PLACE_SHIFT  # odd, so they visit every place
    found = np.zeros((len(pairs), SIGNATURE_VALUES), np.uint16)
    rows = np.flatnonzero(np.diff(offsets))  # those with any words
    starts = offsets[rows]
    cuts = np.flatnonzero(np.diff(starts // _SIGNED_WORDS, prepend=-1)).tolist()
    for first, end in pairwise([*cuts, len(rows)]):
        some = slice(starts[first], offsets[rows[end - 1] + 1])
        ordered = _ORDERS * strides[some]
        ordered += words[some]
        least = np.minimum.reduceat(ordered, starts[first:end] - starts[first], axis=1)
        found[rows[first:end]] = least.T
    return found


def _features(pairs: pl.DataFrame) -> tuple[NDArray[np.uint64], NDArray[np.int64]]:
    """A hash for each word of each pair, and the pairs' offsets. All names and numbers count as one word."""
    source, target = (_Words.of(pairs[side]) for side in SIDES)
    # A name is capitalised and the same on both sides.
    capitals = [pl.Series(side.keys()[side.is_capital]) for side in (source, target)]
    names = capitals[0].filter(capitals[0].is_in(capitals[1].implode())).implode()
    offsets = source.offsets + target.offsets
    hashes = np.empty(offsets[-1], np.uint64)
    for salt, (side, before) in enumerate([(source, target.offsets), (target, source.offsets[1:])]):
        is_masked = side.is_number | pl.Series(side.keys()).is_in(names).to_numpy()
        places = np.arange(len(side.rows)) + before[side.rows]
        hashes[places] = side.hashes * ~is_masked ^ np.uint64(salt)
    return hashes, offsets


@dataclass(frozen=True)
class _Words:
    """The words of some sentences, end to end. Punctuation counts only where there is nothing else."""

    offsets: NDArray[np.int64]  # of the sentences
    rows: NDArray[np.int64]
    hashes: NDArray[np.uint64]  # of the lower case
    is_capital: NDArray[np.bool_]
    is_number: NDArray[np.bool_]

    @classmethod
    def of(cls, sentences: pl.Series) -> _Words:
        block = Tokenised(sentences, "word", cased=True)
        encoded = block.tokens.to_arrow().dictionary_encode()
        distinct, text = pl.Series(encoded.dictionary), block.replaced(encoded.indices.to_numpy())
        is_word, is_capital, is_number = (
            distinct.str.contains(pattern).to_numpy()
            for pattern in (r"[\p{L}\p{N}]", r"^\p{Lu}", r"\p{N}")
        )
        is_kept, ends = is_word.take(text.pieces), np.append(0, np.cumsum(text.lengths))
        counts = sums_between(is_kept, ends)
        is_kept |= (counts == 0).repeat(text.lengths)
        counts, kept = np.where(counts, counts, text.lengths), text.pieces[is_kept].astype(np.intp)
        hashes = text_hashes(distinct.str.to_lowercase(), "near-duplicates", 0)
        rows = np.arange(len(sentences)).repeat(counts)
        offsets = np.append(0, np.cumsum(counts))
        return cls(offsets, rows, hashes[kept], is_capital[kept], is_number[kept])

    def keys(self) -> NDArray[np.uint64]:
        """A number for each word that is the same for that word on the other side of its pair."""
        return self.hashes ^ self.rows.view(np.uint64)


class StoredSignatures:
    """The signatures of a whole corpus, in a file."""

    def __init__(self, blocks: Iterable[Signatures], file: IO[bytes]) -> None:
        self._file, self._count = file, 0
        for block in blocks:
            file.write(block.data)
            self._count += len(block)
        file.flush()

    def __len__(self) -> int:
        return self._count

    def stretches(self) -> Iterator[tuple[int, Signatures]]:
        """Yields each stretch of signatures, with the number of its first row."""
        for start in range(0, self._count, MAPPED_ROWS):
            shape = min(MAPPED_ROWS, self._count - start), SIGNATURE_VALUES
            yield start, np.memmap(self._file, np.uint16, "r", 2 * SIGNATURE_VALUES * start, shape)

    def take(self, rows: NDArray[np.uint32]) -> Signatures:
        found = np.empty((len(rows), SIGNATURE_VALUES), np.uint16)
        for start, stretch in self.stretches():
            here = np.flatnonzero((rows >= start) & (rows < start + len(stretch)))
            found[here] = stretch.take(rows[here] - start, axis=0)
        return found
