"""Numbers every distinct n-gram of a text, once, so that counting any part of it is a `bincount`.

As in `lmplz`, each sentence is padded with <s>, so that an n-gram of the top order ends at every word.
Sorting those by their last word, then the one before, and so on, puts every order in line at once.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gradatim.scoring.storage.blocks import map_in_threads
from gradatim.scoring.text.tokens import Tokenised

Numbers = NDArray[np.uint32]
BATCH_POSITIONS = 65_000  # sorted at a time, within the processor's cache
BLOCK_BITS = 18  # of a position within the block of text that is dealt into batches at a time
SYMBOLS = ("<unk>", "<s>", "</s>")
UNKNOWN, START, END = range(3)


@dataclass(frozen=True)
class Order:
    """The n-grams of one length, by number. Above unigrams, number 0 is padding alone."""

    first_word: Numbers
    context: Numbers  # itself without its last word, in the order below
    suffix: Numbers  # itself without its first word
    padded: NDArray[np.intp]  # those that start with <s> twice, and so stand for their suffix

    def __len__(self) -> int:
        return len(self.suffix)


@dataclass(frozen=True)
class NgramIndex:
    vocabulary: pl.Series
    spans: NDArray[np.int64]  # each sentence's positions, padding and </s> included
    at: Numbers  # by position: the n-gram of the top order that ends there, or 0 in the padding
    counts: NDArray[np.int32]  # of the top order's n-grams
    orders: list[Order]

    @classmethod
    def of(cls, blocks: Sequence[Tokenised], order: int) -> NgramIndex:
        """Indexes blocks of sentences. No word may be one of `SYMBOLS`."""
        vocabulary, words, spans = _numbered(blocks, order)
        at = np.zeros(len(words), dtype=np.uint32)
        # For each order above unigrams, its first words and its suffixes, in parts.
        firsts = [[np.array([START], dtype=np.uint32)] for _ in range(1, order)]
        suffixes = [[np.array([START * (n == 1)], dtype=np.uint32)] for n in range(1, order)]
        before, counts = [np.zeros(1, dtype=np.uint32)], [np.zeros(1, dtype=np.int32)]
        sizes = [0] + [1] * (order - 1)  # words have their numbers already
        batches = _batches_by_word(words, len(vocabulary), order)
        del words
        for batch in map_in_threads(_Batch.of, batches):
            at[batch.positions] = batch.ngrams + sizes[-1]
            for depth, (first_words, suffix) in enumerate(batch.orders):
                firsts[depth].append(first_words)
                suffixes[depth].append(suffix + sizes[depth])
            for depth, (_, suffix) in enumerate(batch.orders, 1):
                sizes[depth] += len(suffix)
            before.append(batch.before)
            counts.append(batch.counts)
        del batches
        orders = _linked(firsts, suffixes, at[np.concatenate(before)], len(vocabulary))
        return cls(vocabulary, spans, at, np.concatenate(counts), orders)

    def ngrams_in(self, sentences: NDArray[np.bool_]) -> Numbers:
        """The top order's n-gram that ends at each position of these sentences."""
        return self.at[np.repeat(sentences, self.spans)]

    def counts_of(self, ngrams: Numbers) -> NDArray[np.int32]:
        """How often each n-gram of the top order occurs among these."""
        counts = np.zeros_like(self.counts)
        np.add.at(counts, ngrams, np.int32(1))
        counts[0] = 0
        return counts

    def spell(self, length: int, ngrams: NDArray[np.integer]) -> list[pl.Series]:
        """Returns these n-grams as text: a column of first words, one of second words, and so on."""
        columns = []
        for order in reversed(self.orders[:length]):
            columns.append(self.vocabulary.gather(order.first_word[ngrams]))
            ngrams = order.suffix[ngrams]
        return columns


def _numbered(
    blocks: Sequence[Tokenised], order: int
) -> tuple[pl.Series, Numbers, NDArray[np.int64]]:
    """The vocabulary, the text as numbers in it with its padding and </s>, and each sentence's span."""
    encoded = pl.concat(block.tokens for block in blocks).to_arrow().dictionary_encode()
    found = pl.Series("word", encoded.dictionary)
    # Sorted, so that the order of the sentences changes no score, even in its last bit.
    numbers = found.rank("ordinal").to_numpy() + END
    cuts = np.cumsum([len(block.tokens) for block in blocks])[:-1]
    by_block = np.split(numbers[encoded.indices.to_numpy()], cuts)

    def framed(number: int) -> tuple[Numbers, NDArray[np.int64]]:
        sentences = blocks[number].replaced(by_block[number])
        ends = np.cumsum(spans := sentences.lengths + order)
        words = np.full(spans.sum(), START, dtype=np.uint32)
        is_word = np.ones(len(words), dtype=bool)
        for offset in range(-1, order - 1):
            is_word[ends - spans + offset] = False
        words[is_word], words[ends - 1] = sentences.pieces, END
        return words, spans

    words, spans = zip(*map_in_threads(framed, range(len(blocks))), strict=True)
    vocabulary = pl.concat([pl.Series("word", SYMBOLS), found.sort()])
    return vocabulary, np.concatenate(words), np.concatenate(spans)


def _batches_by_word(words: Numbers, vocabulary: int, order: int) -> list[list[Numbers]]:
    """Deals the text's n-grams into batches by their last word.

    A batch is in parts. A part has a column for each n-gram: its words, then the position of the last.
    """
    counts = np.zeros(vocabulary, dtype=np.int64)
    np.add.at(counts, words, 1)
    counts[START] = 0
    # A frequent word fills a batch alone. Batch 0 takes the padding, and is left out.
    is_full = np.diff(np.cumsum(counts) // BATCH_POSITIONS, prepend=0) > 0
    opens = is_full | np.roll(counts > BATCH_POSITIONS, 1)
    opens[:END], opens[END] = False, True
    openings = np.arange(1, opens.sum() + 2) << BLOCK_BITS
    batch_of = (np.cumsum(opens) << BLOCK_BITS).astype(np.min_scalar_type(openings[-1]))

    def dealt(start: int) -> list[Numbers]:
        keys = batch_of.take(words[start : start + (1 << BLOCK_BITS)])
        keys |= np.arange(len(keys), dtype=keys.dtype)
        keys.sort()
        cuts = np.searchsorted(keys, openings.astype(keys.dtype))
        ends = (keys[cuts[0] :] & (1 << BLOCK_BITS) - 1).astype(np.intp) + start
        table, starts = np.empty((order + 1, len(ends)), dtype=np.uint32), ends - (order - 1)
        for offset in range(order):
            words[offset:].take(starts, out=table[offset], mode="clip")
        table[order] = ends
        return [table[:, first:last] for first, last in pairwise((cuts - cuts[0]).tolist())]

    blocks = map_in_threads(dealt, range(0, len(words), 1 << BLOCK_BITS))
    return list(map(list, zip(*blocks, strict=True)))


@dataclass(frozen=True)
class _Batch:
    """The n-grams that end in some words. Each order's are numbered from 0."""

    positions: Numbers
    ngrams: Numbers  # by position: the top order's n-gram that ends there
    before: Numbers  # by that n-gram: a position just before one where it ends
    counts: NDArray[np.int32]  # also by that n-gram
    orders: list[tuple[Numbers, Numbers]]  # from bigrams up: each n-gram's first word, and suffix

    @classmethod
    def of(cls, parts: list[Numbers]) -> _Batch:
        *columns, positions = np.concatenate(parts, axis=1)
        rows, is_new = _sorted_rows(columns)
        groups = np.flatnonzero(is_new)
        distinct = rows[groups]
        numbers = columns.pop()[distinct]
        differs, orders = _differs(numbers), []
        for column in reversed(columns):
            first_words = column[distinct]
            differs |= _differs(first_words)
            firsts = np.flatnonzero(differs)
            orders.append((first_words[firsts], numbers[firsts]))
            numbers = np.cumsum(differs, dtype=np.uint32) - 1
        ngrams = np.empty_like(positions)
        ngrams[rows] = np.cumsum(is_new, dtype=np.uint32) - 1
        counts = np.diff(groups, append=len(rows)).astype(np.int32)
        return cls(positions, ngrams, positions[distinct] - 1, counts, orders)


def _sorted_rows(columns: list[Numbers]) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """Returns `np.lexsort(columns)`, and whether each row then differs from the one before.

    It is several times as fast to sort 64-bit keys that hold some columns and the row's number.
    """
    count = len(columns[0])
    row_bits, keys, used = count.bit_length(), list[NDArray[np.uint64]](), 64
    for column in columns:
        bits = int(column.max() - (least := column.min())).bit_length()
        if not keys or used + bits > 64:
            keys.append(np.arange(count, dtype=np.uint64))
            used = row_bits
        if bits:
            keys[-1] |= np.left_shift(column - least, used, dtype=np.uint64)
            used += bits
    mask = np.uint64((1 << row_bits) - 1)
    keys[0].sort()
    rows, in_order = (keys[0] & mask).view(np.int64), [keys[0] >> row_bits]
    for key in keys[1:]:
        key = key.take(rows) & ~mask | np.arange(count, dtype=np.uint64)
        key.sort()
        moves = (key & mask).view(np.int64)
        rows, in_order = (
            rows.take(moves),
            [*(each.take(moves) for each in in_order), key >> row_bits],
        )
    return rows, np.logical_or.reduce(list(map(_differs, in_order)))


def _differs(values: NDArray[np.unsignedinteger]) -> NDArray[np.bool_]:
    return np.append(True, values[1:] != values[:-1])


def _linked(
    firsts: list[list[Numbers]], suffixes: list[list[Numbers]], before: Numbers, vocabulary: int
) -> list[Order]:
    """Makes the orders. `before` has, for each top n-gram, one that ends a word earlier."""
    first_words = [np.arange(vocabulary, dtype=np.uint32), *map(np.concatenate, firsts)]
    suffix = [np.zeros(vocabulary, dtype=np.uint32), *map(np.concatenate, suffixes)]
    orders = [Order(first_words[0], suffix[0], suffix[0], np.empty(0, dtype=np.intp))]
    for depth in reversed(range(1, len(suffix))):
        # An n-gram's context is the suffix of the one that ends a word earlier.
        context = suffix[depth][before]
        opening = np.flatnonzero(first_words[depth] == START)
        second_words = first_words[depth - 1].take(suffix[depth].take(opening))
        padded = opening.compress(second_words == START)
        orders.insert(1, Order(first_words[depth], context, suffix[depth], padded))
        before = np.zeros(len(suffix[depth - 1]), dtype=np.uint32)
        before[suffix[depth]] = context
    return orders
