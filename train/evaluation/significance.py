"""The verdict: what the seeds and the test set say about the difference between two arms."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from sacrebleu import BLEU
from scipy.special import ndtri, stdtrit

CONFIDENCE = 0.95
RESAMPLES = 500
# [seeds, sentences, 10]: the two lengths, then n-gram matches and totals by order.
Counts = NDArray[np.int64]
Outcome = Literal["better", "worse", "no detectable difference", "one seed"]


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    baseline_bleu: float
    curriculum_bleu: float
    difference: float
    differences: list[float]
    interval: tuple[float, float] | None
    seed_error: float | None
    test_error: float
    confidence: float


def bleu_of(summed: Iterable[float]) -> float:
    length, reference_length, *rest = map(int, summed)
    return BLEU.compute_bleu(rest[:4], rest[4:], length, reference_length, "exp").score


def compare(baseline: Counts, curriculum: Counts) -> Verdict:
    """Compares two arms, paired both by seed and by test sentence."""
    counts = np.stack([baseline, curriculum])
    sentences = counts.shape[2]
    by_sentence = np.moveaxis(counts, 2, 0).reshape(sentences, -1).astype(np.float64)

    def bleus(times: NDArray[np.int64]) -> NDArray[np.float64]:
        summed = (times @ by_sentence).reshape(-1, counts.shape[-1]).tolist()
        return np.array([bleu_of(each) for each in summed]).reshape(2, -1)

    random = np.random.default_rng(0)
    draws = (random.integers(sentences, size=sentences) for _ in range(RESAMPLES))
    resampled = np.array([bleus(np.bincount(draw, minlength=sentences)) for draw in draws])
    test_error = float(np.diff(resampled.mean(2)).std(ddof=1))
    plain, paced = bleus(np.ones(sentences, dtype=np.int64)).tolist()
    return judge(plain, paced, test_error)


def judge(
    baseline: Sequence[float],
    curriculum: Sequence[float],
    test_error: float,
    confidence: float = CONFIDENCE,
) -> Verdict:
    """Gives the verdict. Each source of error gets its own quantile (Banerjee, 1961).

    Pooling their degrees of freedom would claim too much whenever three seeds happened to agree.
    """
    differences = [ours - theirs for ours, theirs in zip(curriculum, baseline, strict=True)]
    means = fmean(baseline), fmean(curriculum), fmean(differences)
    seeds, level = len(differences), (1 + confidence) / 2
    if seeds < 2:
        return Verdict("one seed", *means, differences, None, None, test_error, confidence)
    seed_error = stdev(differences) / seeds**0.5
    margin = float(np.hypot(stdtrit(seeds - 1, level) * seed_error, ndtri(level) * test_error))
    low, high = means[2] - margin, means[2] + margin
    outcome: Outcome = "better" if low > 0 else "worse" if high < 0 else "no detectable difference"
    return Verdict(outcome, *means, differences, (low, high), seed_error, test_error, confidence)
