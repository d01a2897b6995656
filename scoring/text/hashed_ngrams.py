"""Turns sentences into hashed words and pairs of adjacent words, with NumPy on code points.

The words are those of `words.py`, whose pattern is many times slower where each character is a word.
Quotes and dashes count as plain ones, since a word processor's marks say nothing of a topic.
"""

from functools import cache

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from gradatim.scoring.text.rewrite import rewrite_matching
from gradatim.scoring.text.words import UNSPACED_SCRIPTS, WORD_CHARACTERS

BUCKET_BITS = 20
_CODE_POINTS = 0x34000  # no letter lies beyond
_SPACE, _LETTER, _WHOLE_WORD = range(3)
_GOLDEN = np.uint32(0x9E3779B1)  # of Knuth's multiplicative hash
_PLAIN_MARKS = str.maketrans(
    {
        mark: plain
        for plain, marks in {"'": "‘’‚‛ʼ", '"': "“”„‟«»", "-": "‐‑‒–—―"}.items()
        for mark in marks
    }
)


def hashed_ngrams(sentences: pl.Series) -> csr_array:
    """Returns a row for each sentence, with a 1 for each of its words and each adjacent pair."""
    hashes, offsets = word_hashes(sentences)
    following = np.roll(hashes, -1)
    following[offsets[offsets > 0] - 1] = 0
    ngrams = np.stack([hashes, _mixed(hashes) + following], axis=1).ravel()
    buckets = (ngrams * _GOLDEN >> (32 - BUCKET_BITS)).view(np.int32)
    return csr_array(
        (np.ones(len(buckets), np.float32), buckets, (2 * offsets).astype(np.int32)),
        shape=(len(sentences), 1 << BUCKET_BITS),
    )


def word_hashes(sentences: pl.Series) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """Returns a hash of each word, end to end, and each sentence's offset in them."""
    sentences = rewrite_matching(sentences, "…", lambda some: some.str.replace_all("…", "..."))
    text = f" {sentences.str.join(' ').item()} ".encode("utf-32-le")
    points = np.frombuffer(text, "<u4")
    kinds, codes = (table.take(points, mode="clip") for table in _character_tables())
    is_letter = kinds == _LETTER
    continues = is_letter[1:] & is_letter[:-1]
    starts = np.flatnonzero((kinds[1:] != _SPACE) & ~continues)
    # A word's hash adds up its characters, each times the one before it. A space adds 0.
    terms = codes[1:] * (codes[:-1] * continues >> 1 | 1)
    ends = np.cumsum(sentences.str.len_chars().to_numpy() + 1, dtype=np.int64)
    return np.add.reduceat(terms, starts, dtype=np.uint32), starts.searchsorted(np.append(0, ends))


@cache
def _character_tables() -> tuple[NDArray[np.uint8], NDArray[np.uint32]]:
    """Returns each code point's kind, and a hash of its lower case."""
    points = np.arange(_CODE_POINTS, dtype="<u4")
    text = points.tobytes().decode("utf-32-le", errors="replace")
    characters = pl.Series(list(text.translate(_PLAIN_MARKS)))
    kinds = np.full(_CODE_POINTS, _WHOLE_WORD, np.uint8)
    kinds[characters.str.contains(rf"[{WORD_CHARACTERS}--[{UNSPACED_SCRIPTS}]]")] = _LETTER
    kinds[characters.str.contains(r"\s")] = _SPACE
    lower = characters.str.to_lowercase().str.head(1).str.join().item().encode("utf-32-le")
    return kinds, _mixed(_mixed(np.frombuffer(lower, "<u4") + 1)) * (kinds != _SPACE)


def _mixed(hashes: NDArray[np.uint32]) -> NDArray[np.uint32]:
    spread = hashes * _GOLDEN
    return spread ^ spread >> 15
