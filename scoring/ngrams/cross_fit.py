"""Scores each sentence with a model that never saw it."""

import tempfile
from collections import deque
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from scoring.errors import InputError
from scoring.hashing import text_hashes
from scoring.ngrams.index import NgramIndex
from scoring.ngrams.kneser_ney import estimate, write_arpa
from scoring.ngrams.query import costs_from_file

# Below this, starting a process takes longer than its queries.
PROCESS_SENTENCES = 100_000


def as_lines(sentences: pl.Series) -> bytes:
    lines: bytes = sentences.str.join("\n").cast(pl.Binary).item()
    return lines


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
    fold_of, in_sample = hashes % np.uint64(folds), sampled(hashes, sample)
    if len(np.unique(fold_of[in_sample])) < 2:
        raise InputError(
            "kenlm needs more distinct sentences: each is scored by a model of the others."
        )
    # No model has seen the rest, so one serves for them all, and only that one is written whole.
    fold_of[~in_sample] = 0
    index = NgramIndex.of(sentences.filter(in_sample), order)
    totals = index.counts()
    costs, fallback_orders = np.empty(len(sentences)), set()
    waiting: deque[tuple[NDArray[np.bool_], Path, Future[Any]]] = deque()

    def collect() -> None:
        rows, arpa, job = waiting.popleft()
        costs[rows] = job.result()
        arpa.unlink()

    # kenlm holds the GIL, so a process queries each fold while the next is estimated.
    workers = min(2, pl.thread_pool_size())
    with (
        tempfile.TemporaryDirectory(dir=scratch, prefix=".arpa-") as folder,
        _pool(len(sentences), workers) as pool,
    ):
        for fold in np.unique(fold_of):
            rows, arpa = fold_of == fold, Path(folder, f"{fold}.arpa")
            held_out = index.counts(rows[in_sample])
            counts = [total - held for total, held in zip(totals, held_out, strict=True)]
            model = estimate(index, counts, queried=held_out if in_sample[rows].all() else None)
            fallback_orders.update(model.fallback_orders)
            write_arpa(index, model, arpa)
            if len(waiting) == workers:
                collect()
            waiting.append(
                (rows, arpa, pool.submit(costs_from_file, arpa, as_lines(sentences.filter(rows))))
            )
        while waiting:
            collect()
    return pl.Series(costs), fallback_orders


def _pool(sentences: int, workers: int) -> Executor:
    if workers > 1 and sentences >= PROCESS_SENTENCES:
        return ProcessPoolExecutor(workers, get_context("spawn"))
    return ThreadPoolExecutor(1)
