"""What counts as a word, and as the same sentence."""

import polars as pl

WORD_CHARACTERS = r"\p{L}\p{M}\p{N}"
UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_WORD = rf"[{WORD_CHARACTERS}--[{UNSPACED_SCRIPTS}]]+|\S"


def words(text: pl.Expr) -> pl.Expr:
    """Lower-cased runs of letters, marks and digits, and every other character but spaces.

    In scripts written without spaces each character is a word.
    """
    return text.str.to_lowercase().str.extract_all(_WORD)


def sentence_key(text: pl.Expr) -> pl.Expr:
    """A hash that is equal for sentences that differ only in case, spacing and punctuation."""
    # Upper case folds more than lower case does: ß and ss, final and medial sigma.
    folded = text.str.normalize("NFC").str.to_uppercase()
    bare = folded.str.replace_all(f"[^{WORD_CHARACTERS}]+", "")
    return pl.when(bare == "").then(folded).otherwise(bare).hash()
