"""Counts the n-grams that translations share with their references, for many sentences at once.

A text is an array of token numbers, with the number of tokens in each of its sentences. All the texts'
n-grams are numbered together by sorting, so no n-gram is ever a Python object.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]


@dataclass(frozen=True)
class Texts:
    """Several versions of the same sentences."""

    tokens: Integers  # text after text, and sentence after sentence
    lengths: Integers  # [texts, sentences]

    @classmethod
    def of_words(cls, texts: Sequence[Sequence[Sequence[str]]]) -> "Texts":
        numbers: dict[str, int] = defaultdict(count().__next__)
        words = chain.from_iterable(chain.from_iterable(texts))
        return cls(np.fromiter(map(numbers.__getitem__, words), np.int64), _lengths(texts))

    @classmethod
    def of_characters(cls, texts: Sequence[Sequence[str]]) -> "Texts":
        joined = "".join(chain.from_iterable(texts)).encode("utf-32-le", "surrogatepass")
        return cls(np.frombuffer(joined, np.uint32).astype(np.int64), _lengths(texts))

    def totals(self, orders: int) -> Integers:
        """The number of n-grams of each order, as [texts, sentences, orders]."""
        return np.maximum(0, self.lengths[..., None] - np.arange(orders))

    def counts(self, orders: int) -> Iterator[tuple[Integers, Integers]]:
        """For each order, yields each text's count of each n-gram, and where each sentence's n-grams end.

        The counts are [texts, n-grams]. An n-gram belongs to one sentence.
        """
        texts, sentences = self.lengths.shape
        lengths = self.lengths.ravel()
        places = np.arange(len(self.tokens))
        text_of, numbers = np.divmod(np.repeat(np.arange(len(lengths)), lengths), sentences)
        left = np.repeat(lengths.cumsum(), lengths) - places
        token_bits, place_bits = (
            int(self.tokens.max(initial=0)).bit_length(),
            len(places).bit_length(),
        )
        ends = np.arange(1, sentences + 1)
        for order in range(orders):
            fits = left[places] > order
            places = places[fits]
            # An n-gram's key is the number of its first n-1 tokens, and then its last token.
            keys = numbers[fits] << token_bits | self.tokens[places + order]
            keys, places = _sorted_together(keys, places, place_bits)
            is_first = np.diff(keys, prepend=-1) != 0
            numbers, distinct = is_first.cumsum() - 1, keys[is_first]
            ends = distinct.searchsorted(ends << token_bits)
            cells = text_of[places] * len(distinct) + numbers
            yield np.bincount(cells, minlength=texts * len(distinct)).reshape(texts, -1), ends


def sum_by_sentence(values: Integers, ends: Integers) -> Integers:
    """Sums the last axis, which has a value for each n-gram, over each sentence."""
    running = np.zeros((*values.shape[:-1], values.shape[-1] + 1), np.int64)
    values.cumsum(-1, out=running[..., 1:])
    return np.diff(running[..., ends], prepend=0)


def _lengths(texts: Sequence[Sequence[Sequence[str]]]) -> Integers:
    return np.array([list(map(len, text)) for text in texts], np.int64)


def _sorted_together(keys: Integers, places: Integers, bits: int) -> tuple[Integers, Integers]:
    if int(keys.max(initial=0)).bit_length() + bits > 63:
        order = keys.argsort()
        return keys[order], places[order]
    packed = np.sort(keys << bits | places)  # several times as fast as `argsort`
    return packed >> bits, packed & ((1 << bits) - 1)
