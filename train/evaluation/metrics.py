"""BLEU and chrF, as statistics of each sentence that add up to a test set's score.

The tokenisers, the signatures and every figure are sacreBLEU's. Only the counting of n-grams is our
own, because it is most of sacreBLEU's time.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import chain, zip_longest
from string import punctuation
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sacrebleu import BLEU, CHRF

from gradatim.scoring.errors import InputError
from gradatim.train.evaluation.ngrams import Integers, Texts, sum_by_sentence
from gradatim.train.evaluation.settings import NEEDS_MECAB, default_tokeniser

Floats = NDArray[np.float64]
Systems = Sequence[Sequence[str]]  # each system's translations
BLEU_ORDERS, CHARACTER_ORDERS, CHRF_BETA = 4, 6, 2
_BLOCK_SENTENCES = 128  # few enough for the processor's cache
# Kulokoski (2024) puts spaces around these marks, and then splits at spaces.
_KULOKOSKI = {ord(mark): f" {mark} " for mark in '.,!?()"'}


class Metric:
    """Scores translations of one test set.

    `other_references` has a list for each sentence, of its references after the first.
    """

    signature: str

    def __init__(
        self, references: Sequence[str], other_references: Sequence[Sequence[str]]
    ) -> None:
        pairs = zip(references, other_references or [()] * len(references), strict=True)
        self._references = [[first, *rest] for first, rest in pairs]

    def statistics(self, systems: Systems) -> Integers:
        """Returns an array of [systems, sentences, statistics]."""
        if any(len(system) != len(self._references) for system in systems):
            raise ValueError("each system needs one translation for each reference")
        return np.concatenate([self._count(*block) for block in self._blocks(systems)], axis=1)

    def score(self, hypotheses: Sequence[str]) -> float:
        return self.exact(self.statistics([hypotheses])[0].sum(0))

    def exact(self, summed: NDArray[Any]) -> float:
        """The score of one sum of statistics, to sacreBLEU's last digit."""
        return float(self.scores(summed))

    def scores(self, summed: NDArray[Any]) -> Floats:
        """The scores of many sums of statistics, which lie along the last axis."""
        raise NotImplementedError

    def _count(self, texts: list[Sequence[str]], present: NDArray[np.bool_]) -> Integers:
        """`texts` are references and then systems. `present` is [references, sentences]."""
        raise NotImplementedError

    def _blocks(self, systems: Systems) -> Iterator[tuple[list[Sequence[str]], NDArray[np.bool_]]]:
        for start in range(0, len(self._references), _BLOCK_SENTENCES):
            rows = slice(start, start + _BLOCK_SENTENCES)
            streams = list(zip_longest(*self._references[rows], fillvalue=""))
            present = np.arange(len(streams))[:, None] < list(map(len, self._references[rows]))
            yield [*streams, *(system[rows] for system in systems)], present

    def _blank_references(self) -> list[Sequence[str]]:
        """As few references as give sacreBLEU's signature the right `nrefs`."""
        return list(zip_longest(*([""] * size for size in set(map(len, self._references)))))


class Bleu(Metric):
    """A sentence's statistics are its length, its reference's, then matches and totals by order."""

    def __init__(
        self,
        references: Sequence[str],
        language: str,
        tokeniser: str | None = None,
        other_references: Sequence[Sequence[str]] = (),
    ) -> None:
        super().__init__(references, other_references)
        name = tokeniser or default_tokeniser(language)
        metric = sacrebleu_with(name, self._blank_references())
        self.signature = str(metric.get_signature())
        self._words: Callable[[str], list[str]] = lambda line: metric.tokenizer(
            line.rstrip()
        ).split()
        if name == "kulokoski":
            self.signature = self.signature.replace("tok:none", "tok:kulokoski")
            self._words = lambda line: line.translate(_KULOKOSKI).split()
        elif name == "13a":
            # Its rules never look past a space, and leave letters alone.
            self._words = _word_by_word(self._words)

    def by_sentence(self, hypotheses: Sequence[str]) -> list[dict[str, object]]:
        """Returns each sentence's `bleu`, and its statistics as `counts`."""
        rows = self.statistics([hypotheses])[0].tolist()
        return [{"bleu": bleu_of(row, effective_order=True), "counts": row} for row in rows]

    def exact(self, summed: NDArray[Any]) -> float:
        return bleu_of(summed.tolist())

    def scores(self, summed: NDArray[Any]) -> Floats:
        return bleus_of(summed)

    def _count(self, texts: list[Sequence[str]], present: NDArray[np.bool_]) -> Integers:
        words, first = (
            Texts.of_words([list(map(self._words, text)) for text in texts]),
            len(present),
        )
        matches = [
            sum_by_sentence(np.minimum(counts[first:], counts[:first].max(0)), ends)
            for counts, ends in words.counts(BLEU_ORDERS)
        ]
        lengths, wanted = words.lengths[first:], words.lengths[:first]
        # The nearest reference in length counts, and the shorter of two that are equally near.
        gaps = np.where(present, np.abs(lengths[:, None] - wanted - 0.25), np.inf)
        nearest = np.take_along_axis(wanted, gaps.argmin(1), 0)
        return np.dstack([lengths, nearest, *matches, words.totals(BLEU_ORDERS)[first:]])


class Chrf(Metric):
    """chrF, or chrF++ with two word orders. For each order it counts given, wanted and matched n-grams."""

    def __init__(
        self,
        references: Sequence[str],
        other_references: Sequence[Sequence[str]] = (),
        word_orders: int = 0,
    ) -> None:
        super().__init__(references, other_references)
        metric = CHRF(word_order=word_orders, references=self._blank_references())
        self.signature, self._word_orders = str(metric.get_signature()), word_orders
        self._words = _word_by_word(_without_one_mark)

    def scores(self, summed: NDArray[Any]) -> Floats:
        given, wanted, matched = (np.moveaxis(summed[..., each::3], -1, 0) for each in range(3))
        counted = (given > 0) & (wanted > 0)
        precision, recall = (
            sum(matched / np.maximum(total, 1)) / np.maximum(counted.sum(0), 1)
            for total in (given, wanted)
        )
        weight = CHRF_BETA**2
        mean = (1 + weight) * precision * recall / np.maximum(weight * precision + recall, 1e-300)
        return np.asarray(100 * mean)

    def _count(self, texts: list[Sequence[str]], present: NDArray[np.bool_]) -> Integers:
        unspaced = [["".join(line.split()) for line in text] for text in texts]
        kinds, first = [(Texts.of_characters(unspaced), CHARACTER_ORDERS)], len(present)
        if self._word_orders:
            words = Texts.of_words([list(map(self._words, text)) for text in texts])
            kinds.append((words, self._word_orders))
        columns: list[Integers] = []  # each is [systems, references, sentences]
        for tokens, orders in kinds:
            totals = tokens.totals(orders)
            for order, (counts, ends) in enumerate(tokens.counts(orders)):
                matched = sum_by_sentence(np.minimum(counts[first:, None], counts[:first]), ends)
                wanted = np.broadcast_to(totals[:first, :, order], matched.shape)
                columns += [totals[first:, None, :, order] * (wanted > 0), wanted, matched]
        against_each = np.stack(columns, -1)
        best = np.where(present, self.scores(against_each), -1).argmax(1)
        return np.take_along_axis(against_each, best[:, None, :, None], 1)[:, 0]


def sacrebleu_with(tokeniser: str, references: Sequence[Sequence[str]] | None = None) -> BLEU:
    try:
        return BLEU(
            tokenize="none" if tokeniser == "kulokoski" else tokeniser, references=references
        )
    except RuntimeError:  # as sacreBLEU reports a missing MeCab
        raise InputError(NEEDS_MECAB.format(tokeniser)) from None


def bleu_of(summed: Sequence[float], effective_order: bool = False) -> float:
    length, wanted, *rest = map(int, summed)
    matches, totals = rest[:BLEU_ORDERS], rest[BLEU_ORDERS:]
    return BLEU.compute_bleu(matches, totals, length, wanted, "exp", None, effective_order).score


def bleus_of(summed: NDArray[Any], effective_order: bool = False) -> Floats:
    """`bleu_of` for many sums at once, which lie along the last axis."""
    length, wanted = summed[..., 0], summed[..., 1]
    matches, totals = summed[..., 2 : 2 + BLEU_ORDERS], summed[..., 2 + BLEU_ORDERS :]
    smoothed = np.where(matches > 0, matches, 0.5 ** (matches == 0).cumsum(-1))
    logs = np.where(totals > 0, np.log(smoothed / np.maximum(totals, 1)), 0).sum(-1)
    orders = (totals > 0).sum(-1)
    penalty = np.minimum(0, 1 - wanted / np.maximum(length, 1))
    is_scored = matches.any(-1) & (effective_order | (orders == BLEU_ORDERS))
    return np.asarray(is_scored * 100 * np.exp(penalty + logs / np.maximum(orders, 1)))


def _word_by_word(split: Callable[[str], list[str]]) -> Callable[[str], list[str]]:
    """Makes a tokeniser that calls `split` once for each distinct word, but for the plainest."""

    @cache
    def parts(word: str) -> list[str]:
        if word.isalpha():
            return [word]
        return [word[:-1], word[-1]] if word[-1] in ".," and word[:-1].isalpha() else split(word)

    return lambda line: list(chain.from_iterable(map(parts, line.split())))


def _without_one_mark(word: str) -> list[str]:
    """chrF++ splits one punctuation mark off a word: the last character, or else the first."""
    if len(word) > 1 and word[-1] in punctuation:
        return [word[:-1], word[-1]]
    if len(word) > 1 and word[0] in punctuation:
        return [word[0], word[1:]]
    return [word]
