"""A naive Bayes classifier of one domain against a whole corpus, improved by self-training.

It starts from a sample of the domain. The pairs that it finds closest then join the sample, which
teaches it more words, and the other side's words if the sample has only one side.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

type Ngrams = Mapping[str, csr_array]  # for each side, a row of counts for each sentence
type Scores = NDArray[np.float64]

# All chosen on four of KFTT's topics: see benchmarks/domain.py.
ROUNDS = 2
CLOSEST_SHARE = 0.05  # of the corpus, which joins the sample in each round
SAMPLE_WEIGHT = 3.0  # of the user's sentence, against one that joined
CORPUS_PRIOR, FLAT_PRIOR = 2.0, 0.5  # smoothing towards the corpus's counts, and towards equal ones
NEUTRAL_WEIGHT = 100.0  # added to every pair's, so that a few words give no extreme score


@dataclass(frozen=True)
class DomainClassifier:
    """For each side, a row for each n-gram: its weighted log-likelihood ratio, and its weight."""

    tables: Mapping[str, NDArray[np.float32]]

    @classmethod
    def self_trained(
        cls, sample: Ngrams, corpus: Ngrams, smoothed: Callable[[Scores], Scores]
    ) -> DomainClassifier:
        """Fits it. `smoothed` may improve the corpus's scores before the closest pairs are chosen."""
        everywhere = {side: rows.sum(axis=0) for side, rows in corpus.items()}
        given = {side: rows.sum(axis=0) for side, rows in sample.items()}
        model = cls({side: _table(counts, everywhere[side]) for side, counts in given.items()})
        for _ in range(ROUNDS):
            distances = smoothed(model.distances(corpus))
            closest = np.flatnonzero(distances <= np.quantile(distances, CLOSEST_SHARE))
            in_domain = {
                side: rows[closest].sum(axis=0) + SAMPLE_WEIGHT * given.get(side, 0)
                for side, rows in corpus.items()
            }
            model = cls({side: _table(in_domain[side], everywhere[side]) for side in corpus})
        return model

    def distances(self, pairs: Ngrams) -> Scores:
        """Returns each pair's mean log-likelihood ratio of the corpus to the domain, in nats."""
        sums = np.sum([pairs[side] @ table for side, table in self.tables.items()], 0, np.float64)
        distances: Scores = sums[:, 0] / (sums[:, 1] + NEUTRAL_WEIGHT)
        return distances


def _table(in_domain: NDArray[np.float32], everywhere: NDArray[np.float32]) -> NDArray[np.float32]:
    total = np.maximum(1, everywhere.sum())
    expected = everywhere * (in_domain.sum() / total)
    prior = CORPUS_PRIOR * expected + FLAT_PRIOR
    ratios = np.log((expected + prior) / (in_domain + prior))
    # Rare n-grams say more about a topic than common ones, but one that was seen once says nothing.
    weights = np.log1p(everywhere.max() / (everywhere + 1)) * (everywhere + in_domain > 2)
    return np.stack([ratios * weights, weights], axis=1).astype(np.float32)
