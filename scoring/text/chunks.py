"""Splits text at spaces into numbered chunks, so that work on each distinct chunk is done once."""

from collections.abc import Buffer
from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gradatim.scoring.text.utf8 import Bytes, joined_bytes, strings
from gradatim.scoring.text.words import UNSPACED_SCRIPTS


@dataclass(frozen=True)
class Chunks:
    """A chunk is what spaces divide, or an element of a list. No word or BPE piece spans two."""

    distinct: pl.Series
    numbers: NDArray[np.int32]  # all the chunks end to end, as places in `distinct`
    offsets: NDArray[np.int64]  # of the sentences in `numbers`

    @classmethod
    def of(cls, sentences: pl.Series, by_character: bool = False) -> Chunks:
        """`by_character` also starts a chunk at each character of a script written without spaces."""
        if sentences.dtype != pl.String:
            encoded = sentences.explode(empty_as_null=False).to_arrow().dictionary_encode()
            return cls(
                pl.Series(encoded.dictionary), encoded.indices.to_numpy(), offsets_of(sentences)
            )
        # Each chunk keeps the space after it, so that the text is cut up without being copied.
        text, starts = joined_bytes(sentences)
        is_cut = np.ones(len(text) + 1, dtype=bool)
        np.equal(text, ord(" "), out=is_cut[1:])
        if by_character:
            is_cut[_unspaced_characters(text)] = True
        cuts = np.flatnonzero(is_cut)
        encoded = strings(text, cuts).dictionary_encode()
        distinct = pl.Series(encoded.dictionary).str.strip_suffix(" ")
        return cls(distinct, encoded.indices.to_numpy(), np.searchsorted(cuts, starts))

    def counts(self) -> NDArray[np.int64]:
        return np.bincount(self.numbers, minlength=len(self.distinct))

    def sums(self, values: NDArray[np.int64]) -> NDArray[np.int64]:
        """Adds up, for each sentence, a value that is given for each distinct chunk."""
        return sums_between(values.take(self.numbers), self.offsets)

    def spelt(
        self, content: Buffer, offsets: NDArray[np.int64]
    ) -> tuple[Buffer, NDArray[np.int64]]:
        """Replaces each distinct chunk by its stretch of bytes. Returns the sentences in the same form."""
        _, starts, taken = strings(content, offsets).take(self.numbers).buffers()
        return taken, np.frombuffer(starts, np.int64)[self.offsets]


def _unspaced_characters(text: Bytes) -> NDArray[np.intp]:
    """Where each of three bytes starts. The rare longer ones go uncut, which changes no word."""
    leads = np.flatnonzero(text >= 0xE0)
    if not len(leads):
        return leads
    points = (text[leads] & 0x1F).astype(np.int32) << 6 | text[1:][leads] & 0x3F
    return leads.compress(_is_unspaced().take(points << 6 | text[2:][leads] & 0x3F, mode="clip"))


@cache
def _is_unspaced() -> NDArray[np.bool_]:
    """By code point. The last entry stands for all beyond it."""
    characters = pl.Series(list(map(chr, range(0xD800))))
    # Lower-casing a Greek sigma looks past modifiers and marks, so no cut goes before one.
    marked = characters.str.contains(rf"[[{UNSPACED_SCRIPTS}]&&\p{{Lo}}]").to_numpy()
    return np.append(marked, False)


def offsets_of(lists: pl.Series) -> NDArray[np.int64]:
    return np.append(0, lists.list.len().cast(pl.Int64).cum_sum().to_numpy())


def sums_between(
    values: NDArray[np.int64 | np.bool_], offsets: NDArray[np.int64]
) -> NDArray[np.int64]:
    # The running total may wrap around; the differences are still exact.
    running = np.zeros(len(values) + 1, dtype=np.int64)
    np.cumsum(values, out=running[1:])
    return np.diff(running[offsets])
