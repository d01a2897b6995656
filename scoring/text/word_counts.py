"""Counts words several times faster than `words` can list them, by looking at bytes.

A character's kind is the number of words that `words` finds in it written twice, so there is still
one definition of a word.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gradatim.scoring.storage.blocks import in_slices
from gradatim.scoring.text.chunks import joined_bytes
from gradatim.scoring.text.words import words

SPACE, IN_RUN, ALONE, UNSEEN = range(4)
BLOCK_SENTENCES = 8000


def count_words(texts: pl.Series) -> pl.Series:
    kinds = np.full(0x110000, UNSEEN, dtype=np.uint8)  # by code point
    ascii_kinds = _kinds_of(np.arange(128, dtype=np.uint32), kinds).tobytes().ljust(256, b"\0")
    counts = []
    for block in in_slices(texts, BLOCK_SENTENCES):
        text, starts = joined_bytes(block)
        kind = _byte_kinds(text, ascii_kinds, kinds)
        in_run = kind == IN_RUN
        starts_word = kind != SPACE
        starts_word[1:] &= ~(in_run[1:] & in_run[:-1])
        counts.append(np.add.reduceat(starts_word, starts[:-1], dtype=np.int32))
    return pl.Series(np.concatenate(counts))


def _byte_kinds(text: bytes, ascii_kinds: bytes, kinds: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Each byte's kind. A character that is a word alone counts at its first byte only."""
    values = np.frombuffer(text, dtype=np.uint8)
    places = np.flatnonzero(values >= 0x80)
    wide = values[places]
    points = np.frombuffer(wide.tobytes().decode().encode("utf-32-le"), dtype=np.uint32)
    is_first = wide >= 0xC0
    found = _kinds_of(points, kinds)[np.cumsum(is_first) - 1]
    kind = np.frombuffer(text.translate(ascii_kinds), dtype=np.uint8).copy()
    kind[places] = np.where(is_first | (found == IN_RUN), found, SPACE)
    return kind


def _kinds_of(points: NDArray[np.uint32], kinds: NDArray[np.uint8]) -> NDArray[np.uint8]:
    new = np.unique(points[kinds[points] == UNSEEN])
    if len(new):
        twice = pl.Series([2 * chr(point) for point in new])
        kinds[new] = pl.select(words(pl.lit(twice)).list.len()).to_series().to_numpy()
    return kinds[points]
