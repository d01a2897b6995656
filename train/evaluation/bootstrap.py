"""The test set's luck: how a difference between two arms varies when its groups are drawn again."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gradatim.train.evaluation.groups import Groups
from gradatim.train.evaluation.metrics import Floats

RESAMPLES = 1000
_BLOCK_DRAWS = 1 << 19


@dataclass(frozen=True)
class SamplingError:
    """Standard errors of the difference, averaged over seeds, that come from the choice of sentences.

    Each run is lucky on sentences of its own. That part is also in the spread between seeds, and
    averages out as seeds are added. `shared` is the rest, which all seeds have in common.
    """

    total: float
    shared: float
    groups: float  # the effective number


def resampled_sums(statistics: Sequence[NDArray[Any]], groups: Groups) -> list[Floats]:
    """Turns each [runs, sentences, statistics] into [resamples, runs, statistics], by the same draws."""
    columns = [np.moveaxis(each, 1, 0).reshape(each.shape[1], -1) for each in statistics]
    by_group = np.zeros((len(groups), sum(each.shape[1] for each in columns)))
    np.add.at(by_group, groups.numbers, np.hstack(columns, dtype=np.float64))
    sums = np.concatenate([times @ by_group for times in _times_drawn(len(groups))])
    parts = np.split(sums, np.cumsum([each.shape[1] for each in columns])[:-1], axis=1)
    return [
        part.reshape(len(sums), len(each), -1) for part, each in zip(parts, statistics, strict=True)
    ]


def _times_drawn(groups: int) -> Iterator[Floats]:
    random, block = np.random.default_rng(0), max(1, _BLOCK_DRAWS // groups)
    for start in range(0, RESAMPLES, block):
        rows = min(block, RESAMPLES - start)
        cells = random.integers(groups, size=(rows, groups)) + groups * np.arange(rows)[:, None]
        yield np.bincount(cells.ravel(), minlength=cells.size).reshape(rows, -1).astype(np.float64)


def sampling_error(
    sums: Floats, scores: Callable[[Floats], Floats], groups: Groups
) -> SamplingError:
    """`sums` is from `resampled_sums`, with the baseline's runs and then the candidate's."""
    baseline, candidate = np.split(scores(sums), 2, axis=1)
    differences = candidate - baseline  # [resamples, seeds]
    differences -= differences.mean(0)
    seeds, effective = differences.shape[1], groups.effective
    total = differences.mean(1).var(ddof=1)
    own = differences.var(1, ddof=1).mean() / seeds if seeds > 1 else 0
    # The bootstrap underestimates a variance when the groups are few.
    correction = effective / max(1, effective - 1)
    errors = np.sqrt(correction * np.array([total, max(0, total - own)]))
    return SamplingError(float(errors[0]), float(errors[1]), effective)
