"""Learns `lexical`'s word alignment and length model from a sample, and scores pairs by them."""

import sys
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gradatim.scoring.curriculum.sentences import Sentences
from gradatim.scoring.models.word_alignment import ROUNDS, Aligner, link_strengths, unmatched_shares
from gradatim.scoring.scorers.inputs import Pairs
from gradatim.scoring.scorers.lexical import Lexical
from gradatim.scoring.storage.blocks import map_in_threads, summed_counts
from gradatim.scoring.storage.files import SIDES, read_json, write_json
from gradatim.scoring.storage.hashing import pair_hashes, sample_by_hash
from gradatim.scoring.storage.tables import map_table
from gradatim.scoring.text.rewrite import rewrite_matching
from gradatim.scoring.text.tokens import Tokenised
from gradatim.scoring.text.words import WORD_CHARACTERS

# A word's first letters stand for it, so that its forms share their counts.
STEM_LETTERS = 5
# Other stems all count as one word: there is too little to learn them from.
MOST_STEMS, LEAST_COUNT = 4095, 4
MOST_WORDS = 500  # the cost is the product of the two lengths
LEAST_SPREAD = 0.2  # so that a regular corpus does not magnify a small gap
LEARNED_PAIRS = 100_000  # at a time
# What the lengths and the numbers add to the difficulty, beside the words' share of at most 1.
LENGTH_WEIGHT, NUMBER_WEIGHT = 0.2, 0.15
_MODEL, _STRENGTHS = "model.json", "strengths.npy"


def fit(settings: Lexical, pairs: Pairs) -> None:
    def hashed(block: pl.DataFrame) -> pl.DataFrame:
        return block.with_columns(hash=pair_hashes(block, "lexical", settings.seed))

    sample = sample_by_hash(map_table(hashed, pairs.table, *SIDES), settings.sample).sort("hash")
    stemmed = list(
        map_in_threads(
            lambda block: [_stemmed(block[side]) for side in SIDES],
            sample.iter_slices(LEARNED_PAIRS),
        )
    )
    known = [_common_stems(side) for side in zip(*stemmed, strict=True)]
    blocks = [_numbered(block, known) for block in stemmed]
    aligner = Aligner(np.ones((len(known[0]) + 1, len(known[1]) + 1), dtype=np.float32))
    for _ in range(ROUNDS):
        by_block = map_in_threads(lambda block: aligner.expected_links(*block), blocks)
        aligner.learn(links := sum(by_block, start=next(by_block)))

    np.save(pairs.fitted / _STRENGTHS, link_strengths(links))
    stems = [each.to_list() for each in known]
    write_json(pairs.fitted / _MODEL, {"stems": stems, "lengths": _LengthModel.of(sample)})


def block_scorer(pairs: Pairs) -> Callable[[pl.DataFrame], pl.DataFrame]:
    model, strengths = read_json(pairs.fitted / _MODEL), np.load(pairs.fitted / _STRENGTHS)
    known = [pl.Series(stems, dtype=pl.String) for stems in model["stems"]]
    lengths = _LengthModel(*model["lengths"])
    # Punctuation is left out: two lists share their commas, whatever they list.
    is_content = [np.append(True, stems.str.contains(f"[{WORD_CHARACTERS}]")) for stems in known]

    def scored(block: pl.DataFrame) -> pl.DataFrame:
        sides = _numbered((_stemmed(block[side]) for side in SIDES), known)
        source, target = unmatched_shares(strengths, sides, is_content)
        mean_words = np.maximum(1, (sides[0].lengths + sides[1].lengths) / 2)
        difficulty = np.maximum(source, target) + LENGTH_WEIGHT * lengths.costs(block) / mean_words
        difficulty += NUMBER_WEIGHT * _unshared_numbers(block)
        return block.select(difficulty=difficulty, source_score=source, target_score=target)

    return scored


def _unshared_numbers(pairs: pl.DataFrame) -> NDArray[np.float64]:
    """The share of each pair's numbers that only one side has. Most numbers are too rare to be learned."""
    in_ascii = (
        rewrite_matching(pairs[side], r"[\d--0-9]", lambda some: some.str.replace_many(_digits()))
        for side in SIDES
    )
    source, target = (side.str.extract_all("[0-9]+").list.unique() for side in in_ascii)
    unshared = source.list.set_symmetric_difference(target).list.len()
    return (unshared / (source.list.len() + target.list.len() + 1)).to_numpy()


@cache
def _digits() -> dict[str, str]:
    """Maps the digits of every script to 0 to 9."""
    digits = filter(str.isdecimal, map(chr, range(sys.maxunicode + 1)))
    return {digit: str(unicodedata.decimal(digit)) for digit in digits}


def _stemmed(sentences: pl.Series) -> Tokenised:
    return Tokenised(sentences, "word", letters=STEM_LETTERS)


def _numbered(sides: Iterable[Tokenised], known: list[pl.Series]) -> list[Sentences]:
    return [side.numbered(stems).cut(MOST_WORDS) for side, stems in zip(sides, known, strict=True)]


class _LengthModel(NamedTuple):
    """Gale and Church's (1993) model of two lengths in characters. Medians keep noise from bending it."""

    ratio: float
    spread: float = 1.0

    @classmethod
    def of(cls, sample: pl.DataFrame) -> _LengthModel:
        source, target = _characters(sample)
        ratio = float(np.median(target / source))
        typical = float(np.median(np.abs(cls(ratio)._gaps(sample))))
        return cls(ratio, max(LEAST_SPREAD, typical / NormalDist().inv_cdf(0.75)))

    def costs(self, pairs: pl.DataFrame) -> NDArray[np.float64]:
        return (self._gaps(pairs) / self.spread) ** 2 / 2

    def _gaps(self, pairs: pl.DataFrame) -> NDArray[np.float64]:
        source, target = _characters(pairs)
        expected = self.ratio * source
        gaps: NDArray[np.float64] = (target - expected) / np.sqrt(target + expected)
        return gaps


def _characters(pairs: pl.DataFrame) -> list[NDArray[np.float64]]:
    return [pairs[side].str.len_chars().to_numpy() + 1.0 for side in SIDES]


def _common_stems(blocks: tuple[Tokenised, ...]) -> pl.Series:
    counts = summed_counts(block.counts() for block in blocks).filter(
        pl.col("count") >= LEAST_COUNT
    )
    return counts.sort("count", "word", descending=True)["word"].head(MOST_STEMS)
