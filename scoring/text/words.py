"""What counts as a word, and as the same sentence."""

import polars as pl

from gradatim.scoring.text.entities import unescaped
from gradatim.scoring.text.rewrite import rewrite_matching

WORD_CHARACTERS = r"\p{L}\p{M}\p{N}"
UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_WORD = rf"[{WORD_CHARACTERS}--[{UNSPACED_SCRIPTS}]]+|\S"
_LATIN_AND_PUNCTUATION = r"\x00-\u02ff\u2002-\u20cf"
# Cyrillic, kana, Han, Hangul syllables and their punctuation, without the combining marks among them.
_OTHER_COMPOSED = (
    r"\u0400-\u0482\u3000-\u3029\u3030-\u3098\u309b-\u30ff\u3400-\u9fff\uac00-\ud7a3\uff00-\uffef"
)
# Text with no such character is already in NFC.
MAYBE_DECOMPOSED = f"[^{_LATIN_AND_PUNCTUATION}{_OTHER_COMPOSED}]"
# Unicode counts some look-alikes of the apostrophe as letters.
_NOT_IN_KEY = rf"[[^{WORD_CHARACTERS}]\u02b9-\u02bf\u02c8\u02ca\u02cb\u02ee\ua78b]+"


def words(text: pl.Expr) -> pl.Expr:
    """Lower-cased runs of letters, marks and digits, and every other character but spaces.

    In scripts written without spaces each character is a word.
    """
    return cased_words(text.str.to_lowercase())


def cased_words(text: pl.Expr) -> pl.Expr:
    return text.str.extract_all(_WORD)


def composed(texts: pl.Series) -> pl.Series:
    """Applies NFC, which is slow, to only the sentences that may need it."""
    return rewrite_matching(texts, MAYBE_DECOMPOSED, lambda some: some.str.normalize("NFC"))


def sentence_keys(texts: pl.Series) -> pl.Series:
    """Hashes that are equal for sentences that differ only in case, spacing, punctuation or escaping."""
    # Most of what goes is spaces, and a literal replacement is much faster than a pattern.
    unspaced = texts.str.replace_all(" ", "", literal=True)
    # Without spaces, a tokenised entity is whole again. Text may have been escaped twice.
    unspaced = rewrite_matching(unspaced, "&", lambda some: unescaped(unescaped(some)))
    # NFKC also folds full-width letters and ligatures.
    unspaced = rewrite_matching(
        unspaced, f"[^{_LATIN_AND_PUNCTUATION}]", lambda some: some.str.normalize("NFKC")
    )
    # Upper case folds more than lower case does: ß and ss, final and medial sigma.
    bare = unspaced.str.to_uppercase().str.replace_all(_NOT_IN_KEY, "")
    return bare.zip_with(bare != "", unspaced).hash()
