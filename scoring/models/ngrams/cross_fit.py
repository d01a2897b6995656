"""Scores each sentence with a model that never saw it."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gradatim.scoring.errors import InputError
from gradatim.scoring.models.ngrams.index import NgramIndex, Numbers
from gradatim.scoring.models.ngrams.kneser_ney import LOG_ZERO, Model, estimate, write_arpa
from gradatim.scoring.storage.blocks import map_in_threads

# Each fold in hand holds several numbers for every n-gram.
NGRAMS_FOR_TWO_THREADS = 20_000_000
BLOCK_SENTENCES = 10_000


def cross_fitted_costs(
    index: NgramIndex, fold_of: NDArray[np.uint64], rest: Path | None
) -> tuple[NDArray[np.float64], set[int]]:
    """Returns the costs in nats, and the orders at which some fold used fixed discounts.

    No model has seen the sentences outside the index, so one serves for them all. It goes to `rest`.
    """
    if len(used := np.unique(fold_of)) < 2:
        raise InputError(
            "kenlm needs more distinct sentences: each is scored by a model of the others."
        )
    costs = np.empty(len(fold_of))

    def score_fold(fold: np.uint64) -> list[int]:
        rows = fold_of == fold
        ngrams, spans = index.ngrams_in(rows), index.spans[rows]
        held_out = index.counts_of(ngrams)
        model = estimate(index, index.counts - held_out, queried=held_out)
        costs[rows] = _indexed_costs(index, model, ngrams, spans)
        return model.fallback_orders

    threads = 2 if sum(map(len, index.orders)) <= NGRAMS_FOR_TWO_THREADS else 1
    fallback_orders = set().union(*map_in_threads(score_fold, used, threads))
    if rest:
        held_out = index.counts_of(index.ngrams_in(fold_of == used[0]))
        write_arpa(index, estimate(index, index.counts - held_out), rest)
    return costs, fallback_orders


def _indexed_costs(
    index: NgramIndex, model: Model, ngrams: Numbers, spans: NDArray[np.int64]
) -> NDArray[np.float64]:
    """Returns the costs that kenlm would give, for sentences whose n-grams are numbered already."""
    top, by_ngram = model.levels[-1], np.zeros(len(index.counts))
    by_ngram[top.ngrams] = -np.log(top.probability.clip(min=10**LOG_ZERO))
    offsets, costs = np.append(0, np.cumsum(spans)), np.empty(len(spans))
    for first in range(0, len(spans), BLOCK_SENTENCES):
        ends = offsets[first : first + BLOCK_SENTENCES + 1]
        by_word = by_ngram.take(ngrams[ends[0] : ends[-1]])
        costs[first : first + BLOCK_SENTENCES] = np.add.reduceat(by_word, ends[:-1] - ends[0])
    return costs
