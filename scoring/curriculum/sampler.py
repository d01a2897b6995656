"""The one sampler, for curricula and baselines alike.

It walks shuffled passes over the corpus and skips the pairs that are not admitted yet. An update
looks at about (pairs in a batch) / competence rows, whatever the size of the corpus.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from scoring.curriculum.pacing import Pacing


@dataclass(frozen=True)
class Draw:
    """The pairs of one update, as rows of the easiest-first corpus."""

    rows: NDArray[np.int64]
    competence: float
    target_tokens: int


class Sampler:
    """An endless iterator of draws. `percentiles` must be ascending."""

    def __init__(
        self,
        percentiles: NDArray[np.float64],
        target_lengths: NDArray[np.int64],
        pacing: Pacing,
        batch_tokens: int,
        seed: int,
    ) -> None:
        self._percentiles = percentiles
        self._lengths = target_lengths
        self._pacing = pacing
        self._batch_tokens = batch_tokens
        self._random = np.random.default_rng(seed)
        self._rest_of_pass = np.empty(0, dtype=np.int64)
        self._step = 0
        self._tokens_served = 0

    def __iter__(self) -> "Sampler":
        return self

    def __next__(self) -> Draw:
        # In a corpus of under 1 / c0 pairs, c0 would admit nothing.
        competence = max(self._pacing.competence(self._step), float(self._percentiles[0]))
        admitted = int(np.searchsorted(self._percentiles, competence, side="right"))
        self._step += 1
        # Each update makes up for the last one's excess, so all arms' totals agree to a sentence.
        wanted = max(1, self._step * self._batch_tokens - self._tokens_served)
        rows = self._take(wanted, admitted)
        tokens = int(self._lengths[rows].sum())
        self._tokens_served += tokens
        return Draw(rows, competence, tokens)

    def _take(self, tokens: int, admitted: int) -> NDArray[np.int64]:
        """The next rows below `admitted`, up to the one that completes `tokens`."""
        taken = []
        while tokens > 0:
            if not len(self._rest_of_pass):
                self._rest_of_pass = self._random.permutation(len(self._lengths))
            ahead = self._rest_of_pass[: 4 * self._batch_tokens]
            places = np.flatnonzero(ahead < admitted)
            totals = np.cumsum(self._lengths[ahead[places]])
            places = places[: np.searchsorted(totals, tokens) + 1]
            taken.append(ahead[places])
            tokens -= int(self._lengths[taken[-1]].sum())
            passed = len(ahead) if tokens > 0 else places[-1] + 1
            self._rest_of_pass = self._rest_of_pass[passed:]
        return np.concatenate(taken)
