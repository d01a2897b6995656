"""The one sampler, for curricula and baselines alike.

It walks shuffled passes over the corpus and skips the pairs that are not admitted yet. An update
looks at about (pairs in a batch) / competence rows, whatever the size of the corpus.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from scoring.curriculum.pacing import Pacing

LOOK_AHEAD_ROWS = 4096


@dataclass(frozen=True)
class Draw:
    """The pairs of one update, as rows of the easiest-first corpus."""

    rows: NDArray[np.int64]
    competence: float


@dataclass
class Position:
    """All that a sampler needs to carry on where another left off."""

    step: int = 0
    served: int = 0  # the sum of the sizes drawn
    passes: int = 0  # finished ones
    passed: int = 0  # rows of this pass
    earned: float = 0.0  # competence that the model has earned, ahead of the pacing


class Sampler:
    """An endless iterator of draws, whose `sizes` add up to `batch`. `percentiles` must be ascending."""

    def __init__(
        self,
        percentiles: NDArray[np.float64],
        sizes: NDArray[np.int64],
        pacing: Pacing,
        batch: float,
        seed: int,
    ) -> None:
        self.position = Position()
        self._percentiles, self._sizes = percentiles, sizes
        self._pacing, self._batch = pacing, batch
        self._order = lru_cache(maxsize=1)(
            lambda number: np.random.default_rng([seed, number]).permutation(len(sizes))
        )

    def __iter__(self) -> "Sampler":
        return self

    def __next__(self) -> Draw:
        position = self.position
        # In a corpus of under 1 / c0 pairs, c0 would admit nothing.
        competence = max(
            self._pacing.competence(position.step), position.earned, float(self._percentiles[0])
        )
        admitted = int(np.searchsorted(self._percentiles, competence, side="right"))
        position.step += 1
        # Each update makes up for the last one's excess, so all arms' totals agree to a sentence.
        wanted = max(1, round(position.step * self._batch) - position.served)
        rows = self._take(wanted, admitted)
        position.served += int(self._sizes[rows].sum())
        return Draw(rows, competence)

    def _take(self, wanted: int, admitted: int) -> NDArray[np.int64]:
        """The next rows below `admitted`, up to the one that completes `wanted`."""
        position, taken = self.position, []
        while wanted > 0:
            if position.passed == len(self._sizes):
                position.passes, position.passed = position.passes + 1, 0
            ahead = self._order(position.passes)[position.passed :][:LOOK_AHEAD_ROWS]
            places = np.flatnonzero(ahead < admitted)
            totals = np.cumsum(self._sizes[ahead[places]])
            places = places[: np.searchsorted(totals, wanted) + 1]
            taken.append(ahead[places])
            wanted -= int(self._sizes[taken[-1]].sum())
            position.passed += len(ahead) if wanted > 0 else int(places[-1]) + 1
        return np.concatenate(taken)
