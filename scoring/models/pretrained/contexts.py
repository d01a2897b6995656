"""Counts how often each piece occurs in each of its contexts, as cheap features for the student."""

from collections.abc import Iterable, Sequence
from itertools import batched

import numpy as np
from numpy.typing import NDArray

from gradatim.scoring.models.pretrained.base import PretrainedNetwork, Window

# Each context is the pieces at these offsets.
CONTEXTS = [(), (-1,), (1,), (-1, 1), (-2, -1), (1, 2), (-2, -1, 1, 2), (-2,), (2,)]
REACH = 2
# Counts are kept by hash, so memory does not grow with the corpus.
SLOT_BITS = 26
_MIXER = np.uint64(0x9E3779B97F4A7C15)


class ContextCounts:
    def __init__(self, sentences: Iterable[str], model: PretrainedNetwork) -> None:
        """Counts the contexts in these distinct sentences."""
        self._counts = np.zeros(1 << SLOT_BITS, dtype=np.int32)
        self._counted: set[int] = set()
        for block in batched(sentences, 10_000):
            windows = model.windows(list(block))
            np.add.at(self._counts, _slots(windows)[0].ravel(), np.int32(1))
            self._counted.update(hash(tuple(window.pieces)) for window in windows)

    def features(self, windows: Sequence[Window]) -> NDArray[np.float32]:
        """A row for each scored piece. A window that was not counted adds itself, as the others did."""
        slots, places = _slots(windows)
        is_new = [hash(tuple(window.pieces)) not in self._counted for window in windows]
        itself = np.repeat(is_new, [len(window.scored) for window in windows])
        counts = np.log((self._counts[slots] + itself).clip(min=1), dtype=np.float32)
        with_piece, alone = counts[0:-1:2], counts[1:-1:2]
        return np.concatenate([counts, with_piece - alone, np.log1p(places, dtype=np.float32)]).T


def _slots(windows: Sequence[Window]) -> tuple[NDArray[np.uint64], NDArray[np.int64]]:
    """Returns each scored piece's slots in the table of counts, and its position in sentence and word."""
    pieces, words, rows = [0] * REACH, [-1] * REACH, []
    for window in windows:
        start = len(pieces)
        pieces += [*window.pieces, *[0] * REACH]
        words += [*(-1 if word is None else word for word in window.words), *[-1] * REACH]
        last = len(window.pieces) - 1
        rows += [(start + place, place, last - place) for place in window.scored]
    at, from_start, from_end = np.array(rows, dtype=np.int64).reshape(-1, 3).T
    text = np.array(pieces, dtype=np.uint64)

    keys = []
    for number, offsets in enumerate(CONTEXTS, 1):
        key = np.full(len(at), number, dtype=np.uint64) * _MIXER
        for offset in offsets:
            key = _mixed(key, text[at + offset])
        keys += [_mixed(key, text[at]), key]

    starts = np.flatnonzero(np.diff(words, prepend=-2))
    word_of = np.searchsorted(starts, at, side="right") - 1
    word_keys = np.add.reduceat(_mixed(_MIXER, text), starts)
    keys.append(word_keys[word_of] * _MIXER)
    before, after = at - starts[word_of], np.append(starts, len(text))[word_of + 1] - at - 1
    places = np.stack([from_start, from_end, from_start + from_end, before, after, text[at]])
    return np.stack(keys) >> np.uint64(64 - SLOT_BITS), places.astype(np.int64)


def _mixed(key: NDArray[np.uint64] | np.uint64, pieces: NDArray[np.uint64]) -> NDArray[np.uint64]:
    product: NDArray[np.uint64] = (key + pieces) * _MIXER
    return (product ^ (product >> np.uint64(32))) * _MIXER
