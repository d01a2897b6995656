"""Scores each sentence with a model that never saw it."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from scoring.errors import InputError
from scoring.hashing import text_hashes
from scoring.ngrams import query
from scoring.ngrams.index import NgramIndex
from scoring.ngrams.kneser_ney import LOG_ZERO, Model, estimate, write_arpa

# Each fold in hand holds several numbers for every n-gram.
MOST_THREADS = 2


def sampled(hashes: NDArray[np.uint64], most: int) -> NDArray[np.bool_]:
    """About `most` sentences, with all copies of a sentence in or out together."""
    last = min(most, len(hashes)) - 1
    return hashes <= np.uint64(np.partition(hashes, last)[last])


def cross_fitted_costs(
    sentences: pl.Series, order: int, folds: int, sample: int, seed: int, scratch: Path
) -> tuple[pl.Series, set[int]]:
    """The costs in nats, and the orders at which some fold fell back on fixed discounts.

    A hash of its words gives each sentence its fold, so copies cannot vouch for each other.
    """
    hashes = text_hashes(sentences, "n-gram folds", seed)
    in_sample = sampled(hashes, sample)
    fold_of = hashes[in_sample] % np.uint64(folds)
    if len(used := np.unique(fold_of)) < 2:
        raise InputError(
            "kenlm needs more distinct sentences: each is scored by a model of the others."
        )
    index = NgramIndex.of(sentences.filter(in_sample), order)
    totals, sample_rows, costs = index.counts(), np.flatnonzero(in_sample), np.empty(len(sentences))

    def score_fold(fold: np.uint64) -> list[int]:
        rows = fold_of == fold
        ngrams = index.ngrams_in(rows)
        held_out = index.counts(ngrams)
        counts = [total - held for total, held in zip(totals, held_out, strict=True)]
        model = estimate(index, counts, queried=held_out)
        costs[sample_rows[rows]] = _indexed_costs(index, model, ngrams, index.spans[rows])
        # No model has seen the sentences outside the sample, so one serves for them all.
        if fold == used[0] and not in_sample.all():
            with tempfile.TemporaryDirectory(dir=scratch, prefix=".arpa-") as folder:
                write_arpa(index, estimate(index, counts), arpa := Path(folder, "model"))
                costs[~in_sample] = query.costs(query.load(arpa), sentences.filter(~in_sample))
        return model.fallback_orders

    with ThreadPoolExecutor(min(MOST_THREADS, pl.thread_pool_size())) as pool:
        fallback_orders = set().union(*pool.map(score_fold, used))
    return pl.Series(costs), fallback_orders


def _indexed_costs(
    index: NgramIndex, model: Model, ngrams: list[NDArray[np.uint32]], spans: NDArray[np.int64]
) -> NDArray[np.float64]:
    """What kenlm would give. These sentences' n-grams are numbered already, so none is looked up."""
    starts, costs = np.cumsum(spans) - spans, np.zeros(spans.sum())
    for depth in range(1, len(ngrams)):
        level, by_ngram = model.levels[depth], np.zeros(len(index.orders[depth]))
        by_ngram[level.ngrams] = -np.log(level.probability.clip(min=10**LOG_ZERO))
        # A word is predicted by the longest n-gram that ends in it: below the top, one from <s>.
        places = slice(None) if depth == len(ngrams) - 1 else starts[spans > depth] + depth
        costs[places] += by_ngram[ngrams[depth][places]]
    return np.add.reduceat(costs, starts)
