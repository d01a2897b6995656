"""The verdict: what the seeds and the test set say about the difference between two arms.

The interval adds two errors: the spread between seeds, and the part of the test set's luck that all
seeds share. The first is estimated twice. Welch's estimate uses both arms' spreads, and so has up to
twice the degrees of freedom. The paired one gains when a seed moves both arms alike. Each gets a share
of the error rate, and the narrower interval stands. docs/evaluation.md gives the formulas, and
benchmarks/verdicts.py the power and the rate of false verdicts.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from gradatim.train.evaluation.bootstrap import SamplingError
from gradatim.train.evaluation.student import critical_value

CONFIDENCE = 0.95
Outcome = Literal["better", "worse", "no detectable difference", "one seed", "no verdict"]
UNDECIDED: Outcome = "no detectable difference"


@dataclass(frozen=True)
class Shares:
    """Shares of the error rate: for the seeds' error and the test set's, in each of the two intervals."""

    welch: tuple[float, float]
    paired: tuple[float, float]


FIRST_LOOK = Shares(welch=(0.8, 0.8), paired=(0.1, 0.1))
# The two intervals mostly err together, so a first look leaves a little of the rate for all later ones.
# The test set's luck is the same at every look, and needs less allowance.
LATER_LOOK = Shares(welch=(0.01, 0.2), paired=(0.005, 0.1))
# How far a known part of the error raises the degrees of freedom. Satterthwaite's power is 2, which gives
# too many false verdicts from three seeds when one arm varies much more than the other.
KNOWN_ERROR_POWER = 0.75


@dataclass(frozen=True)
class Spread:
    """Standard deviations between seeds."""

    baseline: float
    candidate: float
    difference: float


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    baseline: float
    candidate: float
    difference: float
    differences: list[float]
    interval: tuple[float, float] | None
    confidence: float
    spread: Spread | None
    seed_error: float | None
    test_error: float
    shared_test_error: float
    effective_groups: float
    is_later_look: bool


def judge(
    baseline: Sequence[float],
    candidate: Sequence[float],
    error: SamplingError,
    confidence: float = CONFIDENCE,
    is_later_look: bool = False,
    higher_is_better: bool = True,
) -> Verdict:
    """Judges two arms' scores, paired by seed. With one seed, only the test set's luck is counted.

    A later look is one with seeds that were added after a verdict had been seen.
    """
    differences = [ours - theirs for ours, theirs in zip(candidate, baseline, strict=True)]
    seeds, difference, spread = len(differences), fmean(differences), None
    if seeds == 1:
        half = critical_value(error.groups - 1, 1 - confidence) * error.total
    else:
        spread = Spread(*map(_deviation, (baseline, candidate, differences)))
        half = margin(spread, seeds, error, confidence, is_later_look)
    outcome = UNDECIDED
    if abs(difference) > half:
        outcome = "better" if (difference > 0) == higher_is_better else "worse"
    return Verdict(
        outcome,
        fmean(baseline),
        fmean(candidate),
        difference,
        differences,
        interval=(difference - half, difference + half),
        confidence=confidence,
        spread=spread,
        seed_error=spread.difference / math.sqrt(seeds) if spread else None,
        test_error=error.total,
        shared_test_error=error.shared,
        effective_groups=error.groups,
        is_later_look=is_later_look,
    )


def margin(
    spread: Spread, seeds: int, error: SamplingError, confidence: float, is_later_look: bool
) -> float:
    """Half the interval's width. It is never less than the bootstrap's alone."""
    shares, rate = LATER_LOOK if is_later_look else FIRST_LOOK, 1 - confidence

    # With two seeds, Welch's approximation errs too often.
    seed_rate = rate / 5 if seeds == 2 else rate

    def of(deviations: list[float], seed_share: float, test_share: float) -> float:
        variance = sum(each**2 for each in deviations)
        fourth, freedom = sum(each**4 for each in deviations), math.inf
        if fourth:
            raised = (1 + seeds * error.shared**2 / variance) ** KNOWN_ERROR_POWER
            freedom = (seeds - 1) * variance**2 / fourth * raised
        return math.hypot(
            critical_value(freedom, seed_share * seed_rate) * math.sqrt(variance / seeds),
            critical_value(min(freedom, error.groups - 1), test_share * rate) * error.shared,
        )

    narrower = min(
        of([spread.baseline, spread.candidate], *shares.welch),
        of([spread.difference], *shares.paired),
    )
    return max(narrower, critical_value(error.groups - 1, shares.welch[1] * rate) * error.total)


def _deviation(scores: Sequence[float]) -> float:
    mean = fmean(scores)
    return math.sqrt(sum((score - mean) ** 2 for score in scores) / (len(scores) - 1))
