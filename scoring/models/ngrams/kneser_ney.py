"""Interpolated modified Kneser-Ney, as KenLM's `lmplz` estimates it, written as ARPA."""

from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gradatim.scoring.models.ngrams.index import SYMBOLS, NgramIndex, Order

Counts = NDArray[np.int32]  # by n-gram
FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)
LOG_ZERO = -99.0  # ARPA's convention
BLOCK_NGRAMS = 250_000


@dataclass(frozen=True)
class Level:
    """One order of a model: some n-grams, and for each its probability and its back-off weight."""

    ngrams: NDArray[np.intp]
    probability: NDArray[np.float64]
    backoff: NDArray[np.float64] | None = None


@dataclass(frozen=True)
class Model:
    levels: list[Level]
    fallback_orders: list[int]  # those with too little text for their own discounts


def discounts(adjusted: NDArray[np.int32]) -> tuple[float, ...] | None:
    """Returns the discounts for counts of 1, 2, and 3 or more, or None if there is too little text."""
    having = [int(np.count_nonzero(adjusted == count)) for count in (1, 2, 3, 4)]
    if not all(having[:3]):
        return None
    scale = having[0] / (having[0] + 2 * having[1])
    found = tuple(
        count - (count + 1) * scale * having[count] / having[count - 1] for count in (1, 2, 3)
    )
    return found if all(0 <= value <= count for count, value in enumerate(found, 1)) else None


def estimate(index: NgramIndex, counts: Counts, queried: Counts | None = None) -> Model:
    """Estimates the model of the text that has these `counts` of the top order's n-grams.

    Given the counts of a text that will be `queried`, it holds that text's n-grams instead, seen or
    not, and no back-off weights.
    """
    adjusted = _adjusted(index, counts)
    wanted = [each > 0 for each in adjusted] if queried is None else _with_suffixes(index, queried)
    wanted[0][: len(SYMBOLS)] = True
    # Everything below unigrams is uniform over the words, with </s> and <unk> but not <s>.
    lower = np.array([1 / (np.count_nonzero(adjusted[0]) + 1)])
    levels: list[Level] = []
    fallback_orders = []
    for order, amounts, is_wanted in zip(index.orders, adjusted, wanted, strict=True):
        if (found := discounts(amounts)) is None:
            fallback_orders.append(len(levels) + 1)
        taken = np.array([0, *(found or FALLBACK_DISCOUNTS)])  # by count, up to 3
        sums = _context_sums(order, amounts, taken, len(lower))
        if levels and queried is None:
            totals, freed = _totals_and_freed(sums[levels[-1].ngrams])
            levels[-1] = replace(levels[-1], backoff=freed / totals)
        ngrams = np.flatnonzero(is_wanted)
        probability = np.empty(len(ngrams))
        for rows in _blocks(len(ngrams)):
            some = amounts.take(ngrams[rows])
            totals, freed = _totals_and_freed(sums.take(order.context.take(ngrams[rows])))
            backed_off = freed * lower.take(order.suffix.take(ngrams[rows]))
            probability[rows] = (some - taken.take(some, mode="clip") + backed_off) / totals
        levels.append(Level(ngrams, probability))
        del sums, lower
        lower = np.zeros(len(order))
        if order is not index.orders[-1]:
            lower[ngrams] = probability
    return Model(levels, fallback_orders)


def _context_sums(
    order: Order, amounts: Counts, taken: NDArray[np.float64], contexts: int
) -> NDArray[np.complex128]:
    """Each context's total count and the part that discounting frees, as one complex number.

    Contexts come in no order, so the time goes on fetching them, and a pair is fetched at once.
    """
    sums = np.zeros(contexts, dtype=np.complex128)
    # In blocks, since at the top orders each whole array is hundreds of megabytes.
    for rows in _blocks(len(order)):
        seen = np.flatnonzero(amounts[rows] > 0)
        some, pairs = amounts[rows].take(seen), np.empty(len(seen), dtype=np.complex128)
        pairs.real, pairs.imag = some, taken.take(some, mode="clip")
        np.add.at(sums, order.context[rows].take(seen), pairs)
    return sums


def _totals_and_freed(
    sums: NDArray[np.complex128],
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Takes `_context_sums` apart. A context that was never seen frees all of a total of 1."""
    is_unseen = sums.real == 0
    return sums.real + is_unseen, sums.imag + is_unseen


def _blocks(count: int) -> list[slice]:
    return [slice(start, start + BLOCK_NGRAMS) for start in range(0, count, BLOCK_NGRAMS)]


def _adjusted(index: NgramIndex, counts: Counts) -> list[Counts]:
    """Returns adjusted counts: raw at the top order and after <s>, and else the distinct words before."""
    adjusted = [counts.copy()]
    for shorter, order in reversed(list(pairwise(index.orders))):
        longer, amounts = adjusted[0], np.zeros(len(shorter), dtype=np.int32)
        for rows in _blocks(len(order)):
            np.add.at(amounts, order.suffix[rows], longer[rows].clip(max=1))
        amounts[order.suffix[order.padded]] = longer[order.padded]
        longer[order.padded] = 0
        adjusted.insert(0, amounts)
    return adjusted


def _with_suffixes(index: NgramIndex, counts: Counts) -> list[NDArray[np.bool_]]:
    """For each order, whether each n-gram is in the text that has these top-order counts."""
    is_used = [counts > 0]
    for shorter, order in reversed(list(pairwise(index.orders))):
        is_suffix = np.zeros(len(shorter), dtype=bool)
        for rows in _blocks(len(order)):
            is_suffix[order.suffix[rows].compress(is_used[0][rows])] = True
        is_used.insert(0, is_suffix)
    return is_used


def write_arpa(index: NgramIndex, model: Model, path: Path) -> None:
    with path.open("wb", buffering=0) as stream:
        sizes = (
            f"ngram {length}={len(level.ngrams)}\n" for length, level in enumerate(model.levels, 1)
        )
        stream.write(f"\\data\\\n{''.join(sizes)}".encode())
        for length, level in enumerate(model.levels, 1):
            stream.write(f"\n\\{length}-grams:\n".encode())
            for rows in _blocks(len(level.ngrams)):
                # kenlm takes tabs between the words too, which saves joining them.
                columns = [
                    _log10(level.probability[rows]),
                    *index.spell(length, level.ngrams[rows]),
                ]
                if level.backoff is not None:
                    columns.append(_log10(level.backoff[rows]))
                table = pl.DataFrame({str(place): column for place, column in enumerate(columns)})
                table.write_csv(stream, include_header=False, separator="\t", quote_style="never")
        stream.write(b"\n\\end\\\n")


def _log10(values: NDArray[np.float64]) -> pl.Series:
    return pl.Series(values).log10().clip(LOG_ZERO, 0).cast(pl.Float32)
