"""Numbers every distinct n-gram of a text, once, so that counting any part of it is a `bincount`."""

from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

Numbers = NDArray[np.uint32]
Batch = tuple[Numbers, Numbers]  # words in order, and their positions in the text
BATCH_POSITIONS = 200_000
SYMBOLS = ("<unk>", "<s>", "</s>")
UNKNOWN, START, END = range(3)


@dataclass(frozen=True)
class Order:
    """The n-grams of one length. Above unigrams, number 0 means "none ends here"."""

    at: Numbers  # by position in the text: the n-gram that ends there
    # The rest are by n-gram.
    place: Numbers  # a position where it ends
    context: Numbers  # itself without its last word, in the order below
    suffix: Numbers  # itself without its first word
    opens: NDArray[np.bool_]  # whether it starts with <s>

    def __len__(self) -> int:
        return len(self.place)


@dataclass(frozen=True)
class NgramIndex:
    vocabulary: pl.Series
    spans: NDArray[np.int64]  # each sentence's positions, <s> and </s> included
    orders: list[Order]

    @classmethod
    def of(cls, sentences: pl.Series, order: int) -> NgramIndex:
        """Indexes sentences of words joined by single spaces. No word may be one of `SYMBOLS`."""
        vocabulary, words, spans = _numbered(sentences)
        none = np.zeros(len(vocabulary), dtype=np.uint32)
        orders = [Order(words, none, none, none, np.arange(len(none)) == START)]
        batches, starts = _batches_by_word(words), np.cumsum(spans) - spans
        with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
            for _ in range(1, order):
                orders.append(_longer(orders[-1], batches, starts, pool))
        return cls(vocabulary, spans, orders)

    def ngrams_in(self, sentences: NDArray[np.bool_]) -> list[Numbers]:
        """For each order, the n-gram that ends at each position of these sentences."""
        places = np.flatnonzero(np.repeat(sentences, self.spans))
        return [order.at[places] for order in self.orders]

    def counts(self, ngrams: list[Numbers] | None = None) -> list[NDArray[np.int32]]:
        """For each order, how often each n-gram occurs among these, or in all the text."""
        counts = [
            np.bincount(some, minlength=len(order)).astype(np.int32)
            for order, some in zip(
                self.orders, ngrams or [each.at for each in self.orders], strict=True
            )
        ]
        for count in counts:
            count[0] = 0
        return counts

    def spell(self, length: int, ngrams: NDArray[np.intp]) -> list[pl.Series]:
        """Returns these n-grams as text: a column of first words, one of second words, and so on."""
        if length == 1:
            return [self.vocabulary.gather(ngrams)]
        ends, words = self.orders[length - 1].place[ngrams], self.orders[0].at
        starts = ends.astype(np.intp) - (length - 1)
        return [self.vocabulary.gather(words[offset:].take(starts)) for offset in range(length)]


def _numbered(sentences: pl.Series) -> tuple[pl.Series, Numbers, NDArray[np.int64]]:
    """The vocabulary, and the text as numbers in it, with each sentence between <s> and </s>."""
    text = pl.first()
    framed = pl.when(text == "").then(pl.lit("<s> </s>")).otherwise("<s> " + text + " </s>")
    kind = pl.Categorical(pl.Categories.random())
    lists = (
        sentences.to_frame()
        .lazy()
        .select(framed.str.split(" ").cast(pl.List(kind)))
        .collect(engine="streaming")
        .to_series()
    )
    words = lists.explode(empty_as_null=False)
    # Categories are numbered as threads meet them. Sorting makes results repeat to the last bit.
    found = (
        words.unique()
        .to_frame("word")
        .select(pl.col("word").cast(pl.String), code=pl.col("word").to_physical())
    )
    found = found.sort(pl.col("word").replace_strict(SYMBOLS, range(3), default=3), "word")
    numbers = np.zeros(len(found), dtype=np.uint32)
    numbers[found["code"].to_numpy()] = np.arange(START, len(found) + START)
    vocabulary = pl.concat([pl.Series("word", SYMBOLS[:START]), found["word"]])
    return (
        vocabulary,
        numbers[words.to_physical().to_numpy()],
        lists.list.len().to_numpy().astype(np.int64),
    )


def _batches_by_word(words: Numbers) -> list[Batch]:
    """Cuts the positions into batches by word, so that each batch's n-grams can be numbered alone."""
    sorted_words, places = _sorted(words)
    cuts = np.unique(np.searchsorted(sorted_words, sorted_words[::BATCH_POSITIONS]))[1:]
    return list(zip(np.split(sorted_words, cuts), np.split(places, cuts), strict=True))


def _longer(
    shorter: Order, batches: list[Batch], starts: NDArray[np.int64], pool: Executor
) -> Order:
    before = np.roll(shorter.at, 1)
    before[starts] = 0  # no n-gram reaches back past <s>
    at = np.zeros_like(before)

    def grouped(batch: Batch) -> tuple[Numbers, NDArray[np.bool_]]:
        """The positions where an n-gram ends, with equal n-grams together, and where each group starts."""
        contexts, shuffle = _sorted(before.take(batch[1]))
        real = slice(np.searchsorted(contexts, np.uint32(1)), None)
        contexts, words, places = (
            contexts[real],
            batch[0].take(shuffle[real]),
            batch[1].take(shuffle[real]),
        )
        is_new = np.ones(len(places), dtype=bool)
        is_new[1:] = (contexts[1:] != contexts[:-1]) | (words[1:] != words[:-1])
        return places, is_new

    firsts, count = [np.zeros(1, dtype=np.uint32)], 0
    for places, is_new in pool.map(grouped, batches):
        at[places] = count + np.cumsum(is_new, dtype=np.uint32)
        firsts.append(places[is_new])
        count += len(firsts[-1])
    place = np.concatenate(firsts)
    context = before[place]
    return Order(at, place, context, shorter.at[place], shorter.opens[context])


def _sorted(numbers: Numbers) -> tuple[Numbers, Numbers]:
    """Returns the numbers in order, and each one's old index. Packing both in 64 bits sorts faster."""
    packed = np.arange(len(numbers), dtype="<u8")
    halves = packed.view("<u4").reshape(-1, 2)
    halves[:, 1] = numbers
    packed.sort()
    return halves[:, 1].copy(), halves[:, 0].copy()
