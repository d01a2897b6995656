"""A word alignment model for both directions at once.

It is IBM model 2 with the diagonal prior of Dyer et al. (2013). By Bayes' rule, p(t | s) / p(t) equals
p(s | t) / p(s), so one table of that ratio serves both directions and is looked up once.
"""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from gradatim.scoring.curriculum.sentences import Rows, Sentences

Floats = NDArray[np.float32]
ROUNDS = 4
# The chance that a word translates nothing, and how strongly the rest keep to the diagonal.
UNALIGNED, TENSION = 0.1, 4.0
# Of links. It keeps a rare word from explaining whatever it happened to meet.
PRIOR_COUNT = 2.0
BATCH_CELLS = 1 << 17  # pairs of words; they should stay in the cache


class Aligner:
    def __init__(self, ratios: Floats) -> None:
        """`ratios` is the table, [source words, target words]. An untrained one is all ones."""
        self.ratios = ratios

    def learn(self, links: Floats) -> None:
        """Re-estimates the table from the sum of `expected_links` over a corpus."""
        sources, targets = (links.sum(axis) + PRIOR_COUNT for axis in (1, 0))
        self.ratios = links * (links.sum() / sources)[:, None] / targets

    def expected_links(self, sources: Sentences, targets: Sentences) -> Floats:
        """Counts links as [source words, target words], each as far as both directions believe in it."""
        links = np.zeros_like(self.ratios)
        for _, cells, weights, source_ratios, target_ratios in self._batches(sources, targets):
            weights /= np.sqrt(source_ratios[:, :, None] * target_ratios[:, None, :])
            np.add.at(links.ravel(), cells.ravel(), weights.ravel())
        return links

    def costs(self, sources: Sentences, targets: Sentences) -> NDArray[np.float64]:
        """Returns the mean of ln p(word) - ln p(word | the other side), as [side, pair]."""
        costs = np.full((2, len(sources)), -np.log(UNALIGNED))  # stays, if a side is empty
        for rows, _, _, *sides in self._batches(sources, targets):
            costs[:, rows] = [-np.log(ratios).mean(1) for ratios in sides]
        return costs

    def _batches(
        self, sources: Sentences, targets: Sentences
    ) -> Iterator[tuple[Rows, Rows, Floats, Floats, Floats]]:
        """Pairs of one shape: their rows, their cells in the table, those cells' weights, and the
        ratio of each source and target word."""
        shapes = sources.lengths * (targets.lengths.max(initial=0) + 1) + targets.lengths
        order = np.argsort(shapes, kind="stable")
        for alike in np.split(order, np.flatnonzero(np.diff(shapes[order])) + 1):
            height, width = int(sources.lengths[alike[0]]), int(targets.lengths[alike[0]])
            if not height * width:
                continue
            prior, step = _diagonal(height, width), max(1, BATCH_CELLS // (height * width))
            for start in range(0, len(alike), step):
                rows = alike[start : start + step]
                source, target = _words(sources, rows, height), _words(targets, rows, width)
                cells = (source * self.ratios.shape[1])[:, :, None] + target[:, None, :]
                weights = self.ratios.take(cells, mode="wrap")  # [pairs, height, width]
                weights *= prior
                by_source, by_target = np.einsum("pst->ps", weights), np.einsum("pst->pt", weights)
                by_source *= (1 - UNALIGNED) / prior.sum(1)
                by_target *= (1 - UNALIGNED) / prior.sum(0)
                yield rows, cells, weights, by_source + UNALIGNED, by_target + UNALIGNED


def _words(sentences: Sentences, rows: Rows, length: int) -> Rows:
    places: Rows = sentences.starts[rows, None] + np.arange(length)
    return np.asarray(sentences.pieces.take(places), dtype=np.int64)


@lru_cache(maxsize=4096)
def _diagonal(height: int, width: int) -> Floats:
    places = ((np.arange(length) + 0.5) / length for length in (height, width))
    prior: Floats = np.exp(-TENSION * np.abs(np.subtract.outer(*places)), dtype=np.float32)
    return prior * np.float32(np.sqrt(height * width) / prior.sum())
