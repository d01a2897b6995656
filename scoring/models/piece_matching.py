"""The distance between two sentences, from one fixed vector for each piece.

Each piece is matched with the most similar one on the other side, as in BERTScore (Zhang et al., 2020).
The side that is matched worse decides, so that text which is missing from either one counts.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

# The cost of matching the first piece of one side with the last of the other.
ORDER_COST = 0.2
# A piece weighs the square root of its length, but for punctuation, which any two sentences share.
PUNCTUATION_WEIGHT = 0.05
# Each side also gets this much perfectly matched weight: a few words are weak evidence, as in an idiom.
PRIOR_WEIGHT = 3.0
MOST_PIECES = 1000  # of a side; the cost is the product of the two lengths
_NUMBER = re.compile(r"\W*(\d+)")  # after any mark of a piece that continues a word


class PieceMatcher:
    def __init__(self, vocabulary: int, full_match: float) -> None:
        """Two pieces whose cosine is `full_match` or more have a distance of 0."""
        self._full_match = full_match
        self._rows = np.full(vocabulary, -1)  # in `_vectors`, by piece id
        self._weights = np.zeros(vocabulary, np.float32)
        self._numbers = np.full(vocabulary, -1.0)  # the values of pieces that are numbers
        self._vectors, self._count = np.empty((0, 0), np.float32), 0

    def missing(self, pieces: Iterable[int]) -> list[int]:
        return sorted(piece for piece in set(pieces) if self._rows[piece] < 0)

    def add(
        self, pieces: list[int], spellings: Sequence[str | None], vectors: NDArray[np.float32]
    ) -> None:
        """Takes new pieces' unit vectors. The unknown piece has no spelling, and matches nothing."""
        if not self._count:
            # Rows are filled from the top, and the rest take no memory until they are written.
            self._vectors = np.empty((len(self._rows), vectors.shape[1]), np.float32)
        rows = self._count + np.arange(len(pieces))
        self._count += len(pieces)
        self._rows[pieces], self._vectors[rows] = rows, vectors
        for piece, row, spelling in zip(pieces, rows, spellings, strict=True):
            if spelling is None:
                self._vectors[row], self._weights[piece] = 0, 1
                continue
            letters = sum(unicodedata.category(each)[0] in "LMN" for each in spelling)
            self._weights[piece] = letters**0.5 or PUNCTUATION_WEIGHT
            if number := _NUMBER.fullmatch(spelling):
                self._numbers[piece] = int(number[1])

    def distance(self, source: list[int], target: list[int]) -> float:
        """From 0, where each piece has a translation in its own place, to about 1."""
        if not source or not target:
            return 1.0
        sides = np.array(source[:MOST_PIECES]), np.array(target[:MOST_PIECES])
        one, other = (self._vectors.take(self._rows[side], 0) for side in sides)
        costs = np.maximum(0, 1 - one @ other.T / self._full_match)  # [source, target]
        # Encoders find all numbers alike, but a different one is the mark of a misaligned template.
        one, other = (self._numbers[side] for side in sides)
        if one.max() >= 0 and other.max() >= 0:
            costs = np.where((one[:, None] >= 0) & (other >= 0), one[:, None] != other, costs)
        places = ((np.arange(len(side)) + 0.5) / len(side) for side in sides)
        costs = costs + ORDER_COST * np.abs(np.subtract.outer(*places))
        return max(self._mean(sides[0], costs.min(1)), self._mean(sides[1], costs.min(0)))

    def _mean(self, pieces: NDArray[np.intp], costs: NDArray[np.floating]) -> float:
        weights = self._weights[pieces]
        return float(weights @ costs / (weights.sum() + PRIOR_WEIGHT))
