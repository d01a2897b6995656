"""Estimates where dev and test pairs would rank among the training pairs.

A scorer, which may be a user's rule or file, scores the training pairs only. So a linear model of a
pair's pieces learns their ranks, and says how well it does on pairs that it did not learn from.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import lsqr

from gradatim.scoring.correlation import spearman

SAMPLE_PAIRS, CHECKED_SHARE = 30_000, 10
DAMPING, ITERATIONS, ROUNDS = 0.3, 30, 3
# Added to a piece's count, so that a rare one's weight is held nearer zero.
PRIOR_COUNT = 30


class RankModel:
    def __init__(self, sample: pl.DataFrame, vocabulary: int) -> None:
        """`sample` has `percentile`, `source_ids` and `target_ids`, evenly spaced and easiest first."""
        self._vocabulary = vocabulary
        is_checked = np.arange(len(sample)) % CHECKED_SHARE == CHECKED_SHARE - 1
        taught, checked = sample.filter(~is_checked), sample.filter(is_checked)
        features = self._features(taught)
        scales = 1 / np.sqrt(features.multiply(features).sum(0) + PRIOR_COUNT)
        scaled = (features * scales).tocsr()
        # Ranks are a bent function of what adds up. Each round straightens it a little more.
        goal = taught["percentile"].to_numpy()
        for _ in range(ROUNDS):
            self._weights = scales * lsqr(scaled, goal, damp=DAMPING, iter_lim=ITERATIONS)[0]
            goal = self._predictions = np.sort(features @ self._weights)
        both = checked.select("percentile", estimate=pl.Series(self.percentiles(checked)))
        self.spearman = spearman(both, ["percentile"])["percentile"]["estimate"]

    def percentiles(self, pairs: pl.DataFrame) -> NDArray[np.float64]:
        ranks = np.searchsorted(self._predictions, self._features(pairs) @ self._weights)
        shares: NDArray[np.float64] = np.minimum(1.0, (ranks + 1) / len(self._predictions))
        return shares

    def _features(self, pairs: pl.DataFrame) -> sparse.csr_array:
        """Returns each piece's count and its share of the sentence, to fit both summed and mean scores."""
        blocks: list[object] = [np.ones((len(pairs), 1))]
        for side in ("source_ids", "target_ids"):
            lengths = pairs[side].list.len().to_numpy().astype(np.int64)
            pieces = pairs[side].explode(empty_as_null=False).to_numpy()
            ends, shape = np.append(0, np.cumsum(lengths)), (len(pairs), self._vocabulary)
            for values in (np.ones(len(pieces)), np.repeat(10 / lengths.clip(min=1), lengths)):
                blocks.append(sparse.csr_array((values, pieces, ends), shape))
            blocks += [lengths[:, None] * 1.0, np.log1p(lengths)[:, None]]
        return sparse.hstack([sparse.csr_array(block) for block in blocks], format="csr")
