"""Simulates verdicts: how often a true gap is called, and how often one is claimed where there is none.

    python -m benchmarks.verdicts [TRIALS]

All the data is made up. The first table draws the runs' scores, and gives `judge` the true sampling
error. The second draws each sentence's n-gram counts, so that the bootstrap is tested too.
"""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit
from tabulate import tabulate

from gradatim.train.evaluation import bootstrap
from gradatim.train.evaluation.bootstrap import SamplingError, resampled_sums, sampling_error
from gradatim.train.evaluation.groups import Groups
from gradatim.train.evaluation.metrics import Floats, bleus_of
from gradatim.train.evaluation.more_seeds import next_look
from gradatim.train.evaluation.significance import UNDECIDED, Verdict, judge

SEEDS, LIMIT, GAP, SENTENCES = 3, 24, 2.0, 2000


@dataclass(frozen=True)
class World:
    spreads: tuple[float, float] = (0.5, 0.5)  # of each arm's BLEU between seeds, from all causes
    correlation: float = 0.0  # of the two runs of a seed
    test_error: float = 0.3  # the bootstrap's, of the difference between means of three seeds
    shared: float = 0.5  # the share of that variance which all seeds have in common

    def error(self, seeds: int) -> SamplingError:
        total = self.test_error * math.sqrt(self.shared + (1 - self.shared) * SEEDS / seeds)
        return SamplingError(total, self.test_error * math.sqrt(self.shared), SENTENCES)

    def draw(self, random: np.random.Generator, trials: int, gap: float) -> Floats:
        """Returns scores as [trials, arms, seeds]."""
        first, second = random.normal(size=(2, trials, LIMIT))
        second = self.correlation * first + math.sqrt(1 - self.correlation**2) * second
        luck = random.normal(0, self.error(SEEDS).shared, (trials, 1))
        return np.stack([self.spreads[0] * first, self.spreads[1] * second + luck + gap], 1)


WORLDS = [
    World(),
    World(correlation=0.5),
    World(correlation=0.9, shared=0.9),
    *(World(test_error=error, shared=shared) for error in (0.25, 0.35) for shared in (0, 0.5, 1)),
    World((0.1, 0.1), shared=1),
    World((0.25, 0.25), shared=0.6),
    World((1, 1)),
    World((3, 3)),
    World((2, 2), correlation=0.98),
    World((0.3, 0.6)),
    World((0.3, 1)),
    World((0.3, 1), correlation=0.5),
    World((0.3, 2)),
    World((0.3, 6)),
]


def sequential(world: World, scores: list[list[float]]) -> tuple[Verdict, Verdict]:
    """The first and last verdicts of the sequential rule, when it stops only for a difference."""
    first = last = judge(scores[0][:SEEDS], scores[1][:SEEDS], world.error(SEEDS))
    while seeds := next_look(last, -math.inf, LIMIT):
        last = judge(scores[0][:seeds], scores[1][:seeds], world.error(seeds), is_later_look=True)
    return first, last


def paired_t_calls(world: World, scores: Floats) -> float:
    """The share of gains that a paired t interval calls, with the bootstrap's whole error added."""
    differences = scores[:, 1, :SEEDS] - scores[:, 0, :SEEDS]
    seed_part = stdtrit(SEEDS - 1, 0.975) * differences.std(1, ddof=1) / math.sqrt(SEEDS)
    return float(
        np.mean(differences.mean(1) > np.hypot(seed_part, ndtri(0.975) * world.test_error))
    )


def rates(world: World, trials: int) -> dict[str, float]:
    random = np.random.default_rng(0)
    null = [sequential(world, each) for each in world.draw(random, trials, 0).tolist()]
    gains, small = world.draw(random, trials, GAP), world.draw(random, trials // 4, GAP / 2)
    called = [judge(one, other, world.error(SEEDS)) for one, other in gains[..., :SEEDS].tolist()]
    later = [sequential(world, each) for each in small.tolist()]
    shares: dict[str, Sequence[float]] = {
        "false": [first.outcome != UNDECIDED for first, _ in null],
        "false, sequential": [last.outcome != UNDECIDED for _, last in null],
        "power": [each.outcome == "better" for each in called],
        "power, paired t": [paired_t_calls(world, gains)],
        "gap 1": [first.outcome == "better" for first, _ in later],
        "gap 1, sequential": [last.outcome == "better" for _, last in later],
    }
    return {name: 100 * float(np.mean(values)) for name, values in shares.items()}


def verdict_from_counts(
    random: np.random.Generator, gap: float, correlation: float, sizes: list[int], grouped: bool
) -> Verdict:
    """Three seeds an arm, on documents of these sizes. An arm has its own luck with each document."""
    documents = np.repeat(np.arange(len(sizes)), sizes)
    sentences = len(documents)
    totals = np.maximum(0, random.integers(4, 30, (sentences, 1)) - np.arange(4))
    seeds = random.normal(size=(2, SEEDS, 1))
    seeds[1] = correlation * seeds[0] + math.sqrt(1 - correlation**2) * seeds[1]
    by_document = random.normal(0, 0.3 / math.sqrt(np.mean(sizes)) ** 0.5, (2, 1, len(sizes)))
    # In logits of a word being right. Here 0.01 is about a quarter of a BLEU point.
    skill = 0.4 + random.normal(0, 0.8, sentences) + by_document[..., documents] + 0.019 * seeds
    skill[1] += gap / 23.3
    chances = (1 / (1 + np.exp(-skill.reshape(-1, sentences, 1)))) ** np.arange(1, 5)
    totals = np.broadcast_to(totals, chances.shape)
    counts = np.dstack([totals[..., :1], totals[..., :1], random.binomial(totals, chances), totals])
    groups = Groups(documents if grouped else np.arange(sentences), "documents")
    error = sampling_error(resampled_sums([counts], groups)[0], bleus_of, groups)
    baseline, candidate = bleus_of(counts.sum(1)).reshape(2, -1).tolist()
    return judge(baseline, candidate, error)


def rates_from_counts(
    trials: int, correlation: float, sizes: list[int], grouped: bool
) -> list[float]:
    random = np.random.default_rng(0)
    null, gains = (
        [verdict_from_counts(random, gap, correlation, sizes, grouped) for _ in range(trials)]
        for gap in (0, GAP)
    )
    variances = [each.spread.baseline**2 for each in null if each.spread]
    return [
        math.sqrt(np.mean(variances)),
        float(np.mean([each.test_error for each in null])),
        float(np.mean([each.difference for each in gains])),
        100 * float(np.mean([each.outcome != UNDECIDED for each in null])),
        100 * float(np.mean([each.outcome == "better" for each in gains])),
    ]


def main(trials: int = 20_000) -> None:
    rows = [{**vars(world), **rates(world, trials)} for world in WORLDS]
    print(f"Percentages of {trials:,} trials:")
    print(tabulate(rows, "keys", floatfmt=["", "g", "g", "g", *[".1f"] * 6]))
    bootstrap.RESAMPLES = 200  # to save time; fewer make the error a little less steady
    talks = [40, 60, 80, 100, 120, 140, 180, 220, 260, 200, 300, 300]
    cases = {
        "sentences": (0.0, [1] * SENTENCES, True),
        "sentences, seeds correlated": (0.8, [1] * SENTENCES, True),
        "12 documents": (0.0, talks, True),
        "12 documents, resampled as sentences": (0.0, talks, False),
    }
    counted = [[name, *rates_from_counts(trials // 40, *case)] for name, case in cases.items()]
    print(f"\nFrom the counts of {SENTENCES:,} sentences, in {trials // 40:,} trials:")
    print(tabulate(counted, ["", "spread", "test error", "gap", "false", "power"], floatfmt=".2f"))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
