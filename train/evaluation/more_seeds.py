"""What to do about an undecided verdict: how many seeds would settle it, and when to look again."""

import math
from dataclasses import dataclass, replace
from typing import Literal

from gradatim.train.evaluation.bootstrap import SamplingError
from gradatim.train.evaluation.settings import MOST_SEEDS
from gradatim.train.evaluation.significance import UNDECIDED, Spread, Verdict, margin

_FOUR_IN_FIVE = 0.8416  # the normal distribution's 80th percentile


@dataclass(frozen=True)
class Forecast:
    """The seeds in all that would reach `goal`, four times in five, if the figures so far are true."""

    goal: Literal["difference", "no worthwhile gain"]
    seeds: int | None
    obstacle: Literal["test set", "too many seeds"] | None = None


def largest_gain(verdict: Verdict, worthwhile: float) -> float | None:
    """The interval's top, where an undecided verdict shows that any gain is too small to matter."""
    if verdict.outcome == UNDECIDED and verdict.interval and verdict.interval[1] < worthwhile:
        return verdict.interval[1]
    return None


def next_look(verdict: Verdict, worthwhile: float, limit: int) -> int | None:
    """The sequential rule: the seeds in all at the next look, or None to stop."""
    seeds = len(verdict.differences)
    is_open = verdict.outcome == UNDECIDED and largest_gain(verdict, worthwhile) is None
    return min(2 * seeds, limit) if is_open and seeds < limit else None


def forecast(verdict: Verdict, worthwhile: float) -> Forecast | None:
    """Plans for whichever is nearer: showing the difference, or ruling out a worthwhile gain."""
    if verdict.outcome != UNDECIDED or verdict.spread is None:
        return None
    now, shared = len(verdict.differences), verdict.shared_test_error
    plan, room = Forecast("difference", None), abs(verdict.difference)
    if largest_gain(verdict, worthwhile) is None and worthwhile - verdict.difference > room:
        plan, room = Forecast("no worthwhile gain", None), worthwhile - verdict.difference
    # Seeds that happened to agree say too little: runs differ at least by their luck on the sentences.
    luck = math.sqrt(now * max(0, verdict.test_error**2 - shared**2))
    arms = (
        max(each, luck / math.sqrt(2))
        for each in (verdict.spread.baseline, verdict.spread.candidate)
    )
    spread = Spread(next(arms), next(arms), max(verdict.spread.difference, luck))

    def needed(seeds: int) -> float:
        total = math.hypot(shared, luck / math.sqrt(seeds))
        error = SamplingError(total, shared, verdict.effective_groups)
        drift = spread.difference * math.sqrt(seeds - now) / seeds  # of the mean, by the new seeds
        return margin(spread, seeds, error, verdict.confidence, True) + _FOUR_IN_FIVE * drift

    for seeds in range(now + 1, MOST_SEEDS + 1):
        if needed(seeds) < room:
            return replace(plan, seeds=seeds)
    return replace(plan, obstacle="too many seeds" if needed(10**9) < room else "test set")
