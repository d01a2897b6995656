"""Cleaning. Nothing is dropped here: a pair gets the `reason` of the first step that rejects it."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import polars as pl

from scoring.corpus.settings import Cleaning
from scoring.rewrite import rewrite_matching
from scoring.tables import SIDES, on_both_sides
from scoring.words import MAYBE_DECOMPOSED, composed, sentence_keys

KEYS = tuple(f"{side}_key" for side in SIDES)
# Added to both lengths, since "Go!" may well become "En route !".
RATIO_SLACK = 15
# Three words, or five unspaced characters: a name or a number is often its own translation.
COPY_PATTERN = r"\p{L}.*\s.*\p{L}.*\s.*\p{L}|[\p{Han}\p{Thai}\p{Hiragana}\p{Katakana}]{5}"

_CONTROLS = r"[\p{Cc}\xad]"
_COLOUR_CODE = r"\x1b\[[0-9;]*m"
_ODD_SPACE = r"[\s--[ ]]"


def normalise(pairs: pl.DataFrame) -> pl.DataFrame:
    def rewritten(block: pl.DataFrame) -> pl.DataFrame:
        return block.with_columns(normalised(block[side]) for side in SIDES)

    # By blocks and not by sides, since one language often has nearly all that needs rewriting.
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        blocks: list[pl.DataFrame] = list(pool.map(rewritten, pairs.iter_slices(50_000)))
    return pl.concat(blocks)


def normalised(texts: pl.Series) -> pl.Series:
    """NFC, single plain spaces, and no control characters or soft hyphens. Joiners stay."""
    return rewrite_matching(
        texts, f"{_CONTROLS}|{_ODD_SPACE}|{MAYBE_DECOMPOSED}|^ |  | $", _made_plain
    )


def _made_plain(texts: pl.Series) -> pl.Series:
    texts = texts.str.replace_all(f"{_COLOUR_CODE}|{_CONTROLS}", "").str.replace_all(
        rf"\s{{2,}}|{_ODD_SPACE}", " "
    )
    return composed(texts).str.strip_chars(" ")


def with_keys(pairs: pl.DataFrame) -> pl.DataFrame:
    """Adds the sentence keys that copies, overlap and the split all compare."""
    if KEYS[0] in pairs:
        return pairs
    return pairs.with_columns(
        keys.alias(f"{keys.name}_key") for keys in on_both_sides(sentence_keys, pairs)
    )


def reject(pairs: pl.DataFrame, reason: str, where: pl.Expr | pl.Series) -> pl.DataFrame:
    return pairs.with_columns(reason=pl.coalesce("reason", pl.when(where).then(pl.lit(reason))))


def clean(pairs: pl.DataFrame, given: pl.DataFrame, settings: Cleaning) -> pl.DataFrame:
    """Runs the steps but `language` on the training pairs. `given` is the user's dev and test pairs."""
    reasons = (pl.when(where).then(pl.lit(reason)) for reason, where in _pair_rules(settings))
    pairs = (
        pairs.lazy()
        .with_columns(reason=pl.coalesce("reason", *reasons))
        .collect(engine="streaming")
    )
    if settings.copies:
        pairs = with_keys(pairs)
        alike = (pairs[KEYS[0]] == pairs[KEYS[1]]).arg_true()
        copies = alike.filter(pairs["source"].gather(alike).str.contains(COPY_PATTERN))
        pairs = reject(pairs, "copy", _is_among(copies))
    if settings.duplicates:
        # Hashes find the candidates quickly, and the text decides.
        compared = pairs.select(*SIDES, "reason")
        alike = compared.hash_rows().is_duplicated().arg_true()
        repeats = alike.filter(~compared[alike].to_struct().is_first_distinct())
        pairs = reject(pairs, "duplicate", _is_among(repeats))
    if settings.overlap and len(given):
        pairs, given = with_keys(pairs), with_keys(given)
        shared = pl.any_horizontal(pl.col(key).is_in(given[key].implode()) for key in KEYS)
        pairs = reject(pairs, "overlap", shared)
    return pairs


def _is_among(rows: pl.Series) -> pl.Expr:
    return pl.int_range(pl.len()).is_in(rows.cast(pl.Int64).implode())


def _pair_rules(settings: Cleaning) -> Iterator[tuple[str, pl.Expr]]:
    sides = [pl.col(side) for side in SIDES]
    if settings.empty:
        yield "empty", pl.any_horizontal(~side.str.contains(r"[^\s\p{Cf}]") for side in sides)
    if limit := settings.max_words:
        # Words here are what spaces divide, so unspaced scripts are never too long by this rule.
        long_enough = (pl.when(side.str.len_bytes() > 2 * limit).then(side) for side in sides)
        spaces = (
            side.str.strip_chars().str.count_matches(" ", literal=True) for side in long_enough
        )
        yield "too_long", pl.max_horizontal(spaces) >= limit
    if limit := settings.max_characters:
        yield "too_long", pl.max_horizontal(side.str.len_chars() for side in sides) > limit
    if limit := settings.max_word_length:
        long_word = rf"[^ \u0e00-\u109f\u1780-\u17ff\u3000-\u9fff\uff00-\uffef]{{{limit + 1}}}"
        yield "long_word", pl.any_horizontal(side.str.contains(long_word) for side in sides)
    if ratio := settings.max_ratio:
        lengths = [_weighted_length(side) + RATIO_SLACK for side in sides]
        yield "length_ratio", pl.max_horizontal(lengths) > ratio * pl.min_horizontal(lengths)


def _weighted_length(text: pl.Expr) -> pl.Expr:
    """Length in characters, where one that spells a word or a syllable counts for several letters."""
    characters = text.str.len_chars()
    non_latin = pl.when(4 * text.str.len_bytes() > 5 * characters).then(text)
    ideographs = non_latin.str.count_matches(r"[\u3400-\u9fff]")
    syllables = non_latin.str.count_matches(r"[\u1200-\u137f\u3040-\u30ff\uac00-\ud7af]")
    return characters + (2 * ideographs + syllables).fill_null(0)
