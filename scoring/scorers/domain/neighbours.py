"""Lets a pair's score borrow from the pairs around it, which in many corpora share its document."""

import numpy as np
from numpy.typing import NDArray

REACH, DECAY = 20, 0.8  # rows on each side, and what each further row multiplies the weight by
MOST_BORROWED = 0.9
# In shuffled text, chance gives a correlation of about 1 / sqrt(rows). This many times that is ignored.
CHANCE = 5


def with_neighbours(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    """Moves each score towards its neighbours' mean, as far as such means predict the scores."""
    if len(scores) <= 2 * REACH:
        return scores
    weights = DECAY ** np.abs(np.arange(-REACH, REACH + 1.0))
    weights[REACH] = 0
    own = scores - scores.mean()
    around = np.convolve(own, weights / weights.sum(), "same")
    shared = _dot(own, around)
    if shared <= CHANCE * np.sqrt(_dot(own, own) * _dot(around, around) / len(own)):
        return scores
    borrowed = MOST_BORROWED * min(1.0, shared / _dot(around, around))
    around -= own  # in place, since each array is as long as the corpus
    around *= borrowed
    around += scores
    return around


def _dot(first: NDArray[np.float64], second: NDArray[np.float64]) -> float:
    # BLAS would add in an order that depends on its threads.
    return float(np.einsum("i,i", first, second))
