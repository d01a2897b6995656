"""Interpolated modified Kneser-Ney, as KenLM's `lmplz` estimates it, written as ARPA."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gradatim.scoring.models.ngrams.index import START, UNKNOWN, NgramIndex

Counts = Sequence[NDArray[np.int32]]  # by order, then by n-gram
FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)
LOG_ZERO = -99.0  # ARPA's convention
BLOCK_NGRAMS = 1_000_000


@dataclass(frozen=True)
class Level:
    """One order of a model: some n-grams, and for each its probability and its back-off weight."""

    ngrams: NDArray[np.intp]
    probability: NDArray[np.float64]
    backoff: NDArray[np.float64] | None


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
    """Estimates the model of the text that has these `counts`.

    Given the counts of a text that will be `queried`, it holds that text's n-grams instead, seen or not.
    """
    adjusted = _adjusted(index, counts)
    # Everything below unigrams is uniform over the words, with </s> and <unk> but not <s>.
    lower = np.array([1 / (np.count_nonzero(adjusted[0]) + 1)])
    kept: list[NDArray[np.intp]] = []
    probabilities, backoffs, fallback_orders = [], [], []
    for depth, (order, amounts) in enumerate(zip(index.orders, adjusted, strict=True)):
        found = discounts(amounts)
        if found is None:
            fallback_orders.append(depth + 1)
        taken = np.array([0, *(found or FALLBACK_DISCOUNTS)])  # by count, up to 3
        totals, freed = np.zeros(len(lower)), np.zeros(len(lower))
        # In blocks, since at the top orders each whole array is hundreds of megabytes.
        for rows in _blocks(len(order)):
            np.add.at(totals, order.context[rows], amounts[rows].astype(np.float64))
            np.add.at(freed, order.context[rows], taken.take(amounts[rows], mode="clip"))
        freed[totals == 0] = 1
        freed /= totals.clip(min=1, out=totals)

        wanted = (counts if queried is None else queried)[depth] > 0
        if depth == 0:
            wanted[:3] = True
        else:
            backoffs.append(freed[kept[-1]])
        ngrams = np.flatnonzero(wanted)
        probability = np.empty(len(ngrams))
        for rows in _blocks(len(ngrams)):
            contexts, some = order.context[ngrams[rows]], amounts[ngrams[rows]]
            own = (some - taken.take(some, mode="clip")) / totals[contexts]
            probability[rows] = own + freed[contexts] * lower[order.suffix[ngrams[rows]]]
        kept.append(ngrams)
        probabilities.append(probability)
        del totals, freed, lower
        lower = np.zeros(len(order))
        if depth < len(adjusted) - 1:
            lower[ngrams] = probability
    levels = zip(kept, probabilities, [*backoffs, None], strict=True)
    return Model([Level(*level) for level in levels], fallback_orders)


def _blocks(count: int) -> list[slice]:
    return [slice(start, start + BLOCK_NGRAMS) for start in range(0, count, BLOCK_NGRAMS)]


def _adjusted(index: NgramIndex, counts: Counts) -> Counts:
    """Returns adjusted counts: raw at the top order and after <s>, and else the distinct words before."""
    adjusted = []
    for depth, (order, longer) in enumerate(zip(index.orders, index.orders[1:], strict=False)):
        predecessors = np.bincount(longer.suffix[counts[depth + 1] > 0], minlength=len(order))
        adjusted.append(np.where(order.opens, counts[depth], predecessors.astype(np.int32)))
    adjusted[0][[UNKNOWN, START]] = 0
    return [*adjusted, counts[-1]]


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
