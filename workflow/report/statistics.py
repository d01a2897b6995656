"""The verdict: what the seeds say about the difference between two arms."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Literal

from scipy.special import stdtrit

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Verdict:
    outcome: Literal["better", "worse", "no detectable difference", "one seed"]
    baseline_bleu: float
    curriculum_bleu: float
    difference: float
    differences: list[float]
    interval: tuple[float, float] | None
    confidence: float = CONFIDENCE


def compare(baseline: Sequence[float], curriculum: Sequence[float]) -> Verdict:
    """A paired t interval: the two runs of a seed share their initial weights."""
    differences = [ours - theirs for ours, theirs in zip(curriculum, baseline, strict=True)]
    means = fmean(baseline), fmean(curriculum), fmean(differences)
    seeds = len(differences)
    if seeds < 2:
        return Verdict("one seed", *means, differences, None)
    margin = float(stdtrit(seeds - 1, (1 + CONFIDENCE) / 2)) * stdev(differences) / seeds**0.5
    low, high = means[2] - margin, means[2] + margin
    outcome = "better" if low > 0 else "worse" if high < 0 else "no detectable difference"
    return Verdict(outcome, *means, differences, (low, high))  # type: ignore[arg-type]
