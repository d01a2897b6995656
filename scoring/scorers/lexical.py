"""`lexical`: how badly each side's words are explained by the other's. It finds false pairs in seconds."""

from collections.abc import Iterable
from pathlib import Path
from statistics import NormalDist

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gradatim.scoring.curriculum.sentences import Sentences
from gradatim.scoring.models.word_alignment import ROUNDS, Aligner
from gradatim.scoring.scorers.settings import Lexical
from gradatim.scoring.storage.blocks import in_threads, tallied
from gradatim.scoring.storage.files import SIDES
from gradatim.scoring.storage.hashing import lowest_hashes, pair_hashes
from gradatim.scoring.storage.tables import map_table, write_blocks
from gradatim.scoring.text.tokens import Tokenised

# A word's first letters stand for it, so that its forms share their counts.
STEM_LETTERS = 5
# Other stems all count as one word: there is too little to learn them from.
MOST_STEMS, LEAST_COUNT = 4095, 4
MOST_WORDS = 500  # the cost is the product of the two lengths
LEAST_SPREAD = 0.2  # so that a regular corpus does not magnify a small gap
LEARNED_PAIRS = 100_000  # at a time


def score(table: Path, output: Path, settings: Lexical) -> None:
    def hashed(pairs: pl.DataFrame) -> pl.DataFrame:
        return pairs.with_columns(hash=pair_hashes(pairs, "lexical", settings.seed))

    sample = lowest_hashes(map_table(hashed, table, *SIDES), settings.sample).sort("hash")
    stemmed = list(
        in_threads(
            lambda pairs: [_stemmed(pairs[side]) for side in SIDES],
            sample.iter_slices(LEARNED_PAIRS),
        )
    )
    known = [_common_stems(side) for side in zip(*stemmed, strict=True)]
    blocks = [_numbered(block, known) for block in stemmed]
    aligner = Aligner((len(known[0]) + 1, len(known[1]) + 1))
    for _ in range(ROUNDS):
        links = in_threads(lambda block: aligner.expected_links(*block), blocks)
        aligner.learn(sum(links, start=next(links)))

    lengths = _Lengths(sample)

    def scored(pairs: pl.DataFrame) -> pl.DataFrame:
        sides = _numbered((_stemmed(pairs[side]) for side in SIDES), known)
        source, target = aligner.costs(*sides)
        mean_words = np.maximum(1, (sides[0].lengths + sides[1].lengths) / 2)
        difficulty = np.maximum(source, target) + lengths.costs(pairs) / mean_words
        return pairs.select("id", difficulty=difficulty, source_score=source, target_score=target)

    write_blocks(map_table(scored, table, "id", *SIDES), output, {"scorer": settings.model_dump()})


def _stemmed(sentences: pl.Series) -> Tokenised:
    return Tokenised(sentences, "word", letters=STEM_LETTERS)


def _numbered(sides: Iterable[Tokenised], known: list[pl.Series]) -> list[Sentences]:
    return [side.numbered(stems).cut(MOST_WORDS) for side, stems in zip(sides, known, strict=True)]


class _Lengths:
    """Gale and Church's (1993) model of two lengths in characters. Medians keep noise from bending it."""

    def __init__(self, sample: pl.DataFrame) -> None:
        source, target = _characters(sample)
        self._ratio = np.median(target / source)
        typical = np.median(np.abs(self._gaps(sample)))
        self._spread = max(LEAST_SPREAD, float(typical) / NormalDist().inv_cdf(0.75))

    def costs(self, pairs: pl.DataFrame) -> NDArray[np.float64]:
        return (self._gaps(pairs) / self._spread) ** 2 / 2

    def _gaps(self, pairs: pl.DataFrame) -> NDArray[np.float64]:
        source, target = _characters(pairs)
        expected = self._ratio * source
        gaps: NDArray[np.float64] = (target - expected) / np.sqrt(target + expected)
        return gaps


def _characters(pairs: pl.DataFrame) -> list[NDArray[np.float64]]:
    return [pairs[side].str.len_chars().to_numpy() + 1.0 for side in SIDES]


def _common_stems(blocks: tuple[Tokenised, ...]) -> pl.Series:
    counts = tallied(block.counts() for block in blocks).filter(pl.col("count") >= LEAST_COUNT)
    return counts.sort("count", "word", descending=True)["word"].head(MOST_STEMS)
