"""What counts as a word, and as the same sentence."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from scoring.rewrite import rewrite_matching

WORD_CHARACTERS = r"\p{L}\p{M}\p{N}"
UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_WORD = rf"[{WORD_CHARACTERS}--[{UNSPACED_SCRIPTS}]]+|\S"
_UNSEEN = 3
# Below U+0300 and in general punctuation, every character is already in NFC.
MAYBE_DECOMPOSED = r"[^\x00-\u02ff\u2002-\u20cf]"


def words(text: pl.Expr) -> pl.Expr:
    """Lower-cased runs of letters, marks and digits, and every other character but spaces.

    In scripts written without spaces each character is a word.
    """
    return text.str.to_lowercase().str.extract_all(_WORD)


def count_words(texts: pl.Series) -> pl.Series:
    """The lengths of `words(texts)`, several times faster, since no word is cut out."""
    # By code point: the words in the character written twice. 0 is a space, 1 part of a run, and
    # 2 a word by itself. Asking `words` as characters turn up keeps one definition.
    kinds = np.full(0x110000, _UNSEEN, dtype=np.uint8)
    counts = [_count_block(texts.slice(start, 2000), kinds) for start in range(0, len(texts), 2000)]
    return pl.Series(np.concatenate(counts))


def _count_block(texts: pl.Series, kinds: NDArray[np.uint8]) -> NDArray[np.int32]:
    text = texts.str.join(" ").item() + " "
    points = np.frombuffer(text.encode("utf-32-le"), dtype=np.uint32)
    kind = kinds.take(points)
    if kind.max() == _UNSEEN:
        new = np.unique(points[kind == _UNSEEN])
        twice = pl.Series([2 * chr(point) for point in new])
        kinds[new] = pl.select(words(pl.lit(twice)).list.len()).to_series().to_numpy()
        kind = kinds.take(points)
    in_run = kind == 1
    starts_word = kind != 0
    starts_word[1:] &= ~(in_run[1:] & in_run[:-1])
    spans = texts.str.len_chars().to_numpy().astype(np.int64) + 1
    return np.add.reduceat(starts_word, np.cumsum(spans) - spans, dtype=np.int32)


def composed(texts: pl.Series) -> pl.Series:
    """NFC, which is slow, for only the sentences that may need it."""
    return rewrite_matching(texts, MAYBE_DECOMPOSED, lambda some: some.str.normalize("NFC"))


def sentence_keys(texts: pl.Series) -> pl.Series:
    """Hashes that are equal for sentences that differ only in case, spacing and punctuation."""
    return pl.concat(_keys(texts.slice(start, 50_000)) for start in range(0, len(texts), 50_000))


def _keys(texts: pl.Series) -> pl.Series:
    # Most of what goes is spaces, and a literal replacement is much faster than a pattern.
    unspaced = composed(texts).str.replace_all(" ", "", literal=True)
    # Upper case folds more than lower case does: ß and ss, final and medial sigma.
    bare = unspaced.str.to_uppercase().str.replace_all(f"[^{WORD_CHARACTERS}]+", "")
    return bare.zip_with(bare != "", unspaced).hash()
