"""Cleaning. Nothing is dropped here: a pair gets the `reason` of the first step that rejects it."""

from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gradatim.scoring.corpus.readers.pairs import INVALID_BYTES, MALFORMED, UNCONFIRMED
from gradatim.scoring.corpus.settings import Cleaning
from gradatim.scoring.curriculum.shard_folder import OTHER_REFERENCES
from gradatim.scoring.storage.blocks import parts_by_hash
from gradatim.scoring.storage.files import SIDES
from gradatim.scoring.text.rewrite import rewrite_matching
from gradatim.scoring.text.words import MAYBE_DECOMPOSED, composed, sentence_keys

KEYS = tuple(f"{side}_key" for side in SIDES)
HASHES = tuple(f"{side}_hash" for side in SIDES)
REASON = pl.Enum(
    [
        *(MALFORMED, INVALID_BYTES, UNCONFIRMED, "empty", "too_long", "long_word", "copy"),
        *("length_ratio", "duplicate", "overlap", "wrong_language", "spoiled"),
    ]
)
# Three words, or five unspaced characters: a name or a number is often its own translation.
COPY_PATTERN = r"\p{L}.*\s.*\p{L}.*\s.*\p{L}|[\p{Han}\p{Thai}\p{Hiragana}\p{Katakana}]{5}"

_CONTROLS = r"[\p{Cc}\xad]"
_COLOUR_CODE = r"\x1b\[[0-9;]*m"
_ODD_SPACE = r"[\s--[ ]]"


def normalised(texts: pl.Series) -> pl.Series:
    """Applies NFC and single plain spaces, and drops control characters and soft hyphens."""
    return rewrite_matching(
        texts, f"{_CONTROLS}|{_ODD_SPACE}|{MAYBE_DECOMPOSED}|^ |  | $", _made_plain
    )


def with_text_normalised(pairs: pl.DataFrame) -> pl.DataFrame:
    """Normalises both sides, and any further references."""
    each = pl.element().map_batches(normalised, pl.String, is_elementwise=True)
    others = [pl.col(OTHER_REFERENCES).list.eval(each)] if OTHER_REFERENCES in pairs else []
    return pairs.with_columns(*(normalised(pairs[side]) for side in SIDES), *others)


def _made_plain(texts: pl.Series) -> pl.Series:
    texts = texts.str.replace_all(f"{_COLOUR_CODE}|{_CONTROLS}", "").str.replace_all(
        rf"\s{{2,}}|{_ODD_SPACE}", " "
    )
    return composed(texts).str.strip_chars(" ")


def with_keys(pairs: pl.DataFrame) -> pl.DataFrame:
    """Adds the sentence keys that copies, overlap and the split all compare."""
    return pairs.with_columns(sentence_keys(pairs[side]).alias(f"{side}_key") for side in SIDES)


def reject(pairs: pl.DataFrame, reason: str, where: pl.Expr | pl.Series) -> pl.DataFrame:
    rejected = pl.when(where).then(pl.lit(reason, REASON))
    return pairs.with_columns(reason=pl.coalesce("reason", rejected))


def with_pair_reasons(pairs: pl.DataFrame, settings: Cleaning) -> pl.DataFrame:
    """Runs the steps that need nothing but the pair itself. `copies` needs the keys."""
    reasons = (pl.when(where).then(pl.lit(why, REASON)) for why, where in _pair_rules(settings))
    pairs = pairs.with_columns(reason=pl.coalesce(pl.col("reason").cast(REASON), *reasons))
    if settings.copies:
        alike = pl.when(pl.col(KEYS[0]) == pl.col(KEYS[1])).then("source")
        pairs = reject(pairs, "copy", alike.str.contains(COPY_PATTERN))
    return pairs


def exact_hashes(pairs: pl.DataFrame) -> list[pl.Series]:
    """Hashes each side. The 128 bits stand for the pair, where 64 would collide in a large corpus."""
    return [pairs[side].hash(seed).alias(HASHES[seed]) for seed, side in enumerate(SIDES)]


def is_repeat(hashes: Iterable[NDArray[np.uint64]], among: pl.Series) -> pl.Series:
    """Whether a pair is `among` those to compare, and has both the `hashes` of an earlier one."""
    pairs = pl.DataFrame(dict(zip(HASHES, hashes, strict=True)))
    repeats = pl.repeat(False, len(among), eager=True)
    joint = pairs[HASHES[0]] ^ pairs[HASHES[1]]
    # A sort clears most pairs, several times faster than a table of distinct ones would.
    in_order = np.sort(joint.to_numpy())
    among = among & joint.is_in(pl.Series(in_order[1:][in_order[1:] == in_order[:-1]]).implode())
    del in_order
    for in_part in parts_by_hash(joint):
        is_compared = among & in_part
        is_first = pairs.filter(is_compared).select(pl.struct(HASHES).is_first_distinct())
        repeats.scatter(is_compared.arg_true().filter(~is_first.to_series()), True)
    return repeats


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
