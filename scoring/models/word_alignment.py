"""A word alignment model for both directions at once.

It is IBM model 2 with the diagonal prior of Dyer et al. (2013). By Bayes' rule, p(t | s) / p(t) equals
p(s | t) / p(s), so one table of that ratio serves both directions and is looked up once.

That ratio finds the links, but is a poor score: all the words of a template that recurs predict each
other, translated or not. Pairs are scored by how exclusively their words are linked.
"""

from collections.abc import Iterator, Sequence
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
# Taken off each count of links, since a pair that was learned from would otherwise vouch for itself.
DISCOUNT = 0.5
BATCH_CELLS = 1 << 17  # pairs of words; they should stay in the cache


class Aligner:
    def __init__(self, ratios: Floats) -> None:
        """`ratios` is the table, [source words, target words]. An untrained one is all ones."""
        self.ratios = ratios

    def learn(self, links: Floats) -> None:
        """Re-estimates the table from the sum of `expected_links` over a corpus."""
        sources, targets = _totals(links)
        self.ratios = links * (links.sum() / sources)[:, None] / targets

    def expected_links(self, sources: Sentences, targets: Sentences) -> Floats:
        """Counts links as [source words, target words], each as far as both directions believe in it."""
        links = np.zeros_like(self.ratios)
        for _, source, target in _batches(sources, targets):
            prior = _diagonal(source.shape[1], target.shape[1])
            cells = (source * self.ratios.shape[1])[:, :, None] + target[:, None, :]
            weights = self.ratios.take(cells, mode="wrap")  # [pairs, height, width]
            weights *= prior
            by_source = np.einsum("pst->ps", weights) * ((1 - UNALIGNED) / prior.sum(1)) + UNALIGNED
            by_target = np.einsum("pst->pt", weights) * ((1 - UNALIGNED) / prior.sum(0)) + UNALIGNED
            weights /= np.sqrt(by_source[:, :, None] * by_target[:, None, :])
            np.add.at(links.ravel(), cells.ravel(), weights.ravel())
        return links


def link_strengths(links: Floats) -> Floats:
    """The geometric mean of p(t | s) and p(s | t), from 0 to 1, as [source words, target words]."""
    sources, targets = _totals(links)
    strengths: Floats = (
        np.maximum(0, links - DISCOUNT) / np.sqrt(sources)[:, None] / np.sqrt(targets)
    )
    return strengths


def unmatched_shares(
    strengths: Floats, sides: Sequence[Sentences], is_content: Sequence[NDArray[np.bool_]]
) -> NDArray[np.float64]:
    """Returns how much of each side has no translation on the other, from 0 to 1, as [side, pair].

    A word is matched by the cube root of its strongest link, which counts less far from the diagonal.
    Only the words that `is_content` marks are averaged, and the last, which shows a cut-off sentence.
    """
    shares = np.ones((2, len(sides[0])))  # stays, if a side is empty
    for rows, *batch in _batches(*sides):
        # Pairs go last, since NumPy is slow to take a maximum along a short last axis.
        source, target = (np.ascontiguousarray(words.T) for words in batch)
        cells = (source * strengths.shape[1])[:, None] + target
        found = strengths.take(cells, mode="wrap")  # [height, width, pairs]
        found *= _closeness(len(source), len(target))[:, :, None]
        for side, words in enumerate((source, target)):
            counted = is_content[side].take(words)
            counted[-1] = True
            matches = np.cbrt(found.max(1 - side)) * counted
            shares[side, rows] = 1 - matches.sum(0, dtype=np.float64) / counted.sum(0)
    return shares


def _totals(links: Floats) -> tuple[Floats, Floats]:
    return links.sum(1) + PRIOR_COUNT, links.sum(0) + PRIOR_COUNT


def _batches(sources: Sentences, targets: Sentences) -> Iterator[tuple[Rows, Rows, Rows]]:
    """Yields pairs of one shape: their rows, and each side's words as [pairs, length]."""
    shapes = sources.lengths * (targets.lengths.max(initial=0) + 1) + targets.lengths
    order = np.argsort(shapes, kind="stable")
    for alike in np.split(order, np.flatnonzero(np.diff(shapes[order])) + 1):
        height, width = int(sources.lengths[alike[0]]), int(targets.lengths[alike[0]])
        if not height * width:
            continue
        step = max(1, BATCH_CELLS // (height * width))
        for start in range(0, len(alike), step):
            rows = alike[start : start + step]
            yield rows, _words(sources, rows, height), _words(targets, rows, width)


def _words(sentences: Sentences, rows: Rows, length: int) -> Rows:
    places: Rows = sentences.starts[rows, None] + np.arange(length)
    return np.asarray(sentences.pieces.take(places), dtype=np.int64)


@lru_cache(maxsize=4096)
def _closeness(height: int, width: int) -> Floats:
    places = ((np.arange(length) + 0.5) / length for length in (height, width))
    closeness: Floats = np.exp(-TENSION * np.abs(np.subtract.outer(*places)), dtype=np.float32)
    return closeness


@lru_cache(maxsize=4096)
def _diagonal(height: int, width: int) -> Floats:
    closeness = _closeness(height, width)
    return closeness * np.float32(np.sqrt(height * width) / closeness.sum())
