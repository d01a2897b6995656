"""Scores each sentence with a model that never saw it."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gradatim.scoring.errors import InputError
from gradatim.scoring.models.ngrams.index import NgramIndex
from gradatim.scoring.models.ngrams.kneser_ney import LOG_ZERO, Counts, Model, estimate, write_arpa
from gradatim.scoring.storage.blocks import map_in_threads

# Each fold in hand holds several numbers for every n-gram.
NGRAMS_FOR_TWO_THREADS = 20_000_000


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
    totals, costs = index.counts(), np.empty(len(fold_of))

    def without(held_out: Counts) -> Counts:
        return [total - held for total, held in zip(totals, held_out, strict=True)]

    def score_fold(fold: np.uint64) -> list[int]:
        rows = fold_of == fold
        ngrams = index.ngrams_in(rows)
        held_out = index.counts(ngrams)
        model = estimate(index, without(held_out), queried=held_out)
        costs[rows] = _indexed_costs(index, model, ngrams, index.spans[rows])
        return model.fallback_orders

    threads = 2 if sum(map(len, index.orders)) <= NGRAMS_FOR_TWO_THREADS else 1
    fallback_orders = set().union(*map_in_threads(score_fold, used, threads))
    if rest:
        counts = without(index.counts(index.ngrams_in(fold_of == used[0])))
        totals.clear()
        write_arpa(index, estimate(index, counts), rest)
    return costs, fallback_orders


def _indexed_costs(
    index: NgramIndex, model: Model, ngrams: list[NDArray[np.uint32]], spans: NDArray[np.int64]
) -> NDArray[np.float64]:
    """Returns the costs that kenlm would give, for sentences whose n-grams are numbered already."""
    starts, costs = np.cumsum(spans) - spans, np.zeros(spans.sum())
    for depth in range(1, len(ngrams)):
        level, by_ngram = model.levels[depth], np.zeros(len(index.orders[depth]))
        by_ngram[level.ngrams] = -np.log(level.probability.clip(min=10**LOG_ZERO))
        # A word is predicted by the longest n-gram that ends in it: below the top, one from <s>.
        places = slice(None) if depth == len(ngrams) - 1 else starts[spans > depth] + depth
        costs[places] += by_ngram[ngrams[depth][places]]
    return np.add.reduceat(costs, starts)
