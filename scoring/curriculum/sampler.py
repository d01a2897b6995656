"""The one sampler, for curricula, baselines and exports alike.

It walks shuffled passes over the corpus and skips the pairs that are not admitted. An update looks
at about (pairs in a batch) / (share admitted) rows, whatever the size of the corpus.
"""

from bisect import bisect_right
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from gradatim.scoring.curriculum.own_pacing import Window
from gradatim.scoring.curriculum.pacing import Pacing
from gradatim.scoring.curriculum.sentences import Rows

# Admitted pairs to weigh at a time. Few, since looking up a size may read the disk.
LOOK_AHEAD_PAIRS = 256
# A larger corpus is cut into strided blocks, so that each holds all difficulties alike. A pass
# shuffles the blocks, then each block when its turn comes, and never the whole corpus at once.
SHUFFLE_BLOCK_ROWS = 1 << 18


@dataclass(frozen=True)
class Draw:
    """The pairs of one update, as rows of the easiest-first corpus."""

    rows: Rows
    competence: float  # the highest percentile admitted


@dataclass
class Position:
    """All that a sampler needs to carry on where another left off."""

    step: int = 0
    served: int = 0  # the sum of the sizes drawn
    passes: int = 0  # finished ones
    passed: int = 0  # rows of this pass
    earned: float = 0.0  # competence that the model has earned, ahead of the pacing


def admitted_rows(pairs: int, low: float, high: float) -> range:
    """Returns the rows whose percentile is above `low` and at most `high`, or else the nearest one."""
    start, stop = (
        bisect_right(range(1, pairs + 1), percentile, key=lambda rank: rank / pairs)
        for percentile in (low, high)
    )
    return range(max(0, min(start, stop - 1)), max(1, stop))


class Sampler:
    """An endless iterator of draws from `pairs` rows. The `sizes` of a draw add up to `batch`.

    Row r has the percentile (r + 1) / `pairs`. Without `sizes`, each pair counts as one.
    """

    def __init__(
        self,
        pairs: int,
        pacing: Pacing | Callable[[int], Window],
        batch: float,
        seed: int,
        sizes: Callable[[Rows], NDArray[np.int64]] = np.ones_like,
    ) -> None:
        self.position = Position()
        self._pairs, self._sizes = pairs, sizes
        self._window = pacing.windows() if isinstance(pacing, Pacing) else pacing
        self._batch, self._seed = batch, seed
        self._blocks = -(-pairs // SHUFFLE_BLOCK_ROWS)
        self._block_rows = -(-pairs // self._blocks)
        self._block = lru_cache(maxsize=2)(self._shuffled_block)  # a copy may be a block ahead

    def __iter__(self) -> "Sampler":
        return self

    def __next__(self) -> Draw:
        position, pairs = self.position, self._pairs
        low, high = self._window(position.step)
        # In a corpus of under 1 / c0 pairs, c0 would admit nothing.
        competence = max(high, position.earned, 1 / pairs)
        position.step += 1
        # Each update makes up for the last one's excess, so all arms' totals agree to a sentence.
        wanted = max(1, round(position.step * self._batch) - position.served)
        return Draw(self._take(wanted, admitted_rows(pairs, low, competence)), competence)

    def copy(self) -> "Sampler":
        """Returns a sampler that will draw what this one will, without moving this one."""
        other = copy(self)
        other.position = copy(self.position)
        return other

    def _shuffled_block(self, number: int, turn: int) -> Rows:
        """Returns one block of a pass, shuffled. A short block gets a row past the end, never admitted."""
        first = np.random.default_rng([self._seed, number, 2]).permutation(self._blocks)[turn]
        places = np.random.default_rng([self._seed, number, 0, turn]).permutation(self._block_rows)
        rows: Rows = first + self._blocks * places
        return rows

    def _take(self, wanted: int, admitted: range) -> Rows:
        """The next `admitted` rows, up to the one that completes `wanted`."""
        position, taken = self.position, []
        look_ahead = LOOK_AHEAD_PAIRS * self._pairs // len(admitted)
        while wanted > 0:
            if position.passed == self._blocks * self._block_rows:
                position.passes, position.passed = position.passes + 1, 0
            turn, place = divmod(position.passed, self._block_rows)
            ahead = self._block(position.passes, turn)[place:][:look_ahead]
            places = np.flatnonzero((ahead >= admitted.start) & (ahead < admitted.stop))
            totals = np.cumsum(self._sizes(ahead[places]))
            places = places[: np.searchsorted(totals, wanted) + 1]
            taken.append(ahead[places])
            size = int(totals[len(places) - 1]) if len(places) else 0
            wanted, position.served = wanted - size, position.served + size
            position.passed += len(ahead) if wanted > 0 else int(places[-1]) + 1
        return np.concatenate(taken)
