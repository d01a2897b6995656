"""Counts words several times faster than `words` can list them, by looking at bytes.

Outside ASCII, a character's kind is the number of words that `words` finds in it written twice.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gradatim.scoring.storage.blocks import in_slices
from gradatim.scoring.text.utf8 import Bytes, count_before, is_alphanumeric, joined_bytes
from gradatim.scoring.text.words import words

SPACE, IN_RUN, ALONE, UNSEEN = range(4)
BLOCK_SENTENCES = 8000


def count_words(texts: pl.Series) -> pl.Series:
    kinds = np.full(0x110000, UNSEEN, dtype=np.uint8)  # by code point
    counts = []
    for block in in_slices(texts, BLOCK_SENTENCES):
        text, starts = joined_bytes(block)
        starts_word, in_run = _shown_and_in_run(text, kinds)
        starts_word[1:] &= ~(in_run[1:] & in_run[:-1])
        counts.append(np.diff(count_before(starts_word, starts)).astype(np.int32))
    return pl.Series(np.concatenate(counts))


def _shown_and_in_run(
    text: Bytes, kinds: NDArray[np.uint8]
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Marks the first byte of each character but spaces, and every byte of a run's characters."""
    is_shown = (text != ord(" ")) & (text - ord("\t") > 4)
    in_run = is_alphanumeric(text)
    places = np.flatnonzero(text >= 0x80)
    wide = text[places]
    points = np.frombuffer(wide.tobytes().decode().encode("utf-32-le"), dtype=np.uint32)
    is_first = wide >= 0xC0
    found = _kinds_of(points, kinds)[np.cumsum(is_first) - 1]
    is_shown[places], in_run[places] = is_first & (found != SPACE), found == IN_RUN
    return is_shown, in_run


def _kinds_of(points: NDArray[np.uint32], kinds: NDArray[np.uint8]) -> NDArray[np.uint8]:
    new = np.unique(points[kinds[points] == UNSEEN])
    if len(new):
        twice = pl.Series([2 * chr(point) for point in new])
        kinds[new] = pl.select(words(pl.lit(twice)).list.len()).to_series().to_numpy()
    return kinds[points]
