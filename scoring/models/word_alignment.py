"""A word alignment model for both directions at once.

It is IBM model 2 with the diagonal prior of Dyer et al. (2013). By Bayes' rule, p(t | s) / p(t) equals
p(s | t) / p(s), so one table of that ratio serves both directions and is looked up once.

That ratio finds the links, but is a poor score: all the words of a template that recurs predict each
other, translated or not. Pairs are scored by how exclusively their words are linked.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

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
BATCH_CELLS = 1 << 19  # pairs of words; they should stay in the cache
_TINY = 1e-9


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
        for batch in _batches(sources, targets):
            cells, prior = batch.cells(self.ratios.shape[1]), batch.closeness()
            weights = self.ratios.take(cells, mode="wrap")
            weights *= prior
            totals = prior.sum(1), prior.sum(0)
            by_source, by_target = (
                (1 - UNALIGNED) * weights.sum(axis) / total.clip(min=_TINY) + UNALIGNED
                for axis, total in zip((1, 0), totals, strict=True)
            )
            # A pair's prior adds up to the geometric mean of its lengths.
            scale = np.sqrt(np.prod(batch.lengths, 0), dtype=np.float32) / totals[0].sum(0)
            weights *= (scale / np.sqrt(by_source))[:, None]
            weights *= 1 / np.sqrt(by_target)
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
    for batch in _batches(*sides):
        found = strengths.take(batch.cells(strengths.shape[1]), mode="wrap")
        found *= batch.closeness()
        for side, (words, lengths) in enumerate(zip(batch.words, batch.lengths, strict=True)):
            places = np.arange(1, len(words) + 1)[:, None]
            counted = is_content[side].take(words) & (places < lengths) | (places == lengths)
            matches = np.cbrt(found.max(1 - side)) * counted
            shares[side, batch.rows] = 1 - matches.sum(0, dtype=np.float64) / counted.sum(0)
    return shares


def _totals(links: Floats) -> tuple[Floats, Floats]:
    return links.sum(1) + PRIOR_COUNT, links.sum(0) + PRIOR_COUNT


class _Batch(NamedTuple):
    """Pairs of like lengths, padded. Pairs go last, since NumPy is slow along a short last axis."""

    rows: Rows
    words: list[Rows]  # each side's, as [length, pairs]
    lengths: list[Rows]

    def cells(self, targets: int) -> Rows:
        """Where each two words are in a table with `targets` columns, as [height, width, pairs]."""
        return (self.words[0] * targets)[:, None] + self.words[1]

    def closeness(self) -> Floats:
        """exp(-TENSION * the distance from the diagonal) for each cell, and 0 in the padding.

        If all the pairs have one shape, it is given once, to be broadcast.
        """
        rising, falling = [], []
        pairs = 1 if all((each == each[0]).all() for each in self.lengths) else None
        for words, lengths in zip(self.words, self.lengths, strict=True):
            places = (np.arange(len(words))[:, None] + 0.5) / lengths[:pairs]
            curve = np.exp(TENSION * places, dtype=np.float32)
            rising.append(curve * (places < 1))
            falling.append((places < 1) / curve)
        ahead = rising[0][:, None] * falling[1]
        closeness: Floats = np.minimum(ahead, falling[0][:, None] * rising[1], out=ahead)
        return closeness


def _batches(sources: Sentences, targets: Sentences) -> Iterator[_Batch]:
    heights, widths = _padded(sources.lengths), _padded(targets.lengths)
    shapes = heights * (widths.max(initial=0) + 1) + widths
    order = np.argsort(shapes, kind="stable")
    for alike in np.split(order, np.flatnonzero(np.diff(shapes[order])) + 1):
        height, width = int(heights[alike[0]]), int(widths[alike[0]])
        if not height * width:
            continue
        step = max(1, BATCH_CELLS // (height * width))
        for start in range(0, len(alike), step):
            rows = alike[start : start + step]
            words = [_words(sources, rows, height), _words(targets, rows, width)]
            yield _Batch(rows, words, [sources.lengths[rows], targets.lengths[rows]])


def _padded(lengths: Rows) -> Rows:
    """Rounds up to one of eight sizes between two powers of two. Exact shapes would be too many."""
    steps = 1 << (np.frexp(lengths)[1] - 4).clip(min=0)
    padded: Rows = -(-lengths // steps) * steps
    return padded


def _words(sentences: Sentences, rows: Rows, length: int) -> Rows:
    """The padding is whatever words come next."""
    places: Rows = sentences.starts[rows] + np.arange(length)[:, None]
    return np.asarray(sentences.pieces.take(places, mode="clip"), dtype=np.int64)
