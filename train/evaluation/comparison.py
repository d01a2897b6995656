"""Compares two arms on one test set, by every metric. It needs only their translations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean
from typing import Any
from unicodedata import is_normalized

import numpy as np
from numpy.typing import NDArray

from gradatim.train.evaluation.bootstrap import resampled_sums, sampling_error
from gradatim.train.evaluation.groups import FEWEST_DOCUMENTS, Groups, by_document, linked_sentences
from gradatim.train.evaluation.metrics import Bleu, Chrf, Floats, Metric, bleus_of
from gradatim.train.evaluation.significance import Verdict, judge

BLEU, CHRF = "BLEU", "chrF++"
FEWEST_GROUPS = 20
# A run has learned nothing unless its BLEU clears, by this much, its BLEU against the wrong references.
CHANCE_FACTOR, CHANCE_MARGIN, CHANCE_SENTENCES = 1.25, 1.0, 128


@dataclass(frozen=True)
class EvaluationSet:
    references: Sequence[str]
    other_references: Sequence[Sequence[str]] = ()  # for each sentence, those after the first
    sources: Sequence[str] | None = None
    documents: Sequence[str | None] | None = None
    language: str = ""
    tokeniser: str | None = None
    left_out: int = 0  # further pairs, which were trained on

    def bleu(self) -> Bleu:
        return Bleu(self.references, self.language, self.tokeniser, self.other_references)

    @cached_property
    def linked(self) -> Groups:
        others = self.other_references or [()] * len(self.references)
        pairs = zip(self.references, others, strict=True)
        return linked_sentences(self.sources, ([first, *rest] for first, rest in pairs))

    @cached_property
    def groups(self) -> Groups:
        if self.documents is None or not any(self.documents):
            return self.linked
        found = by_document(self.linked, self.documents)
        return found if found.effective >= FEWEST_DOCUMENTS else self.linked


class SentenceMean(Metric):
    """A user's own metric, such as COMET: the mean of a score for each sentence."""

    signature = "mean of the sentences' scores"

    def __init__(self) -> None:
        super().__init__((), ())

    def scores(self, summed: NDArray[Any]) -> Floats:
        totals, counts = np.moveaxis(summed, -1, 0)
        return np.asarray(totals / counts)


@dataclass(frozen=True)
class Output:
    """One run's translations of a test set, with its own metrics' scores of each sentence."""

    translations: Sequence[str]
    own_scores: Mapping[str, Sequence[float]] = field(default_factory=dict)


@dataclass(frozen=True)
class Scored:
    """One metric's view of some runs."""

    metric: Metric
    statistics: NDArray[Any]  # [runs, sentences, statistics]
    higher_is_better: bool = True

    @cached_property
    def scores(self) -> list[float]:
        return [self.metric.exact(each) for each in self.statistics.sum(1)]


class Evaluation:
    """Scores several arms on one test set. Each arm has an output for each seed, in the same order."""

    def __init__(
        self,
        test: EvaluationSet,
        arms: Mapping[str, Sequence[Output]],
        with_chrf: bool = True,
        lower_is_better: Sequence[str] = (),
    ) -> None:
        self.test, self.arms = test, arms
        outputs = [output for some in arms.values() for output in some]
        self.seeds = len(outputs) // len(arms)
        systems = [output.translations for output in outputs]
        metrics: dict[str, Metric] = {BLEU: test.bleu()}
        if with_chrf:
            metrics[CHRF] = Chrf(test.references, test.other_references, word_orders=2)
        self.scored = {
            name: Scored(each, each.statistics(systems)) for name, each in metrics.items()
        }
        for name in outputs[0].own_scores:
            values = np.array([output.own_scores[name] for output in outputs], np.float64)
            statistics = np.dstack([values, np.ones_like(values)])
            self.scored[name] = Scored(SentenceMean(), statistics, name not in lower_is_better)

    def rows(self, arm: str) -> slice:
        """Where an arm's runs lie among all the runs."""
        start = list(self.arms).index(arm) * self.seeds
        return slice(start, start + self.seeds)

    def scores(self, arm: str, metric: str = BLEU) -> list[float]:
        return self.scored[metric].scores[self.rows(arm)]

    def verdict(
        self, baseline: str, candidate: str, metric: str = BLEU, is_later_look: bool = False
    ) -> Verdict:
        scored, sums = self.scored[metric], self._sums[metric]
        both = np.hstack([sums[:, self.rows(arm)] for arm in (baseline, candidate)])
        verdict = judge(
            self.scores(baseline, metric),
            self.scores(candidate, metric),
            sampling_error(both, scored.metric.scores, self.test.groups),
            is_later_look=is_later_look,
            higher_is_better=scored.higher_is_better,
        )
        if self.refusal(baseline, candidate):
            return replace(verdict, outcome="no verdict", interval=None)
        return verdict

    def refusal(self, baseline: str, candidate: str) -> str | None:
        """Why these two arms can get no verdict, if they cannot."""
        linked = self.test.linked
        if linked.effective < FEWEST_GROUPS:
            repeats = f", which repeat each other so that they count as {linked.effective:.0f}"
            return (
                f"The test set has {len(linked.numbers):,} sentences"
                f"{repeats if linked.unit != 'sentences' else ''}. "
                f"A verdict needs {FEWEST_GROUPS} independent ones."
            )
        if not any(self._has_learned[self.rows(arm)].any() for arm in (baseline, candidate)):
            return (
                "No run has learned to translate: the outputs match their own references hardly "
                "better than other sentences' references."
            )
        return None

    def warnings(self) -> list[str]:
        found, test = [], self.test
        if test.left_out:
            found.append(
                f"{test.left_out:,} of the test pairs share a sentence with train, and are left out of "
                "these scores. So they may differ from published ones."
            )
        if test.documents and any(test.documents) and test.groups.unit != "documents":
            found.append(
                f"The test set has too few documents to resample: it takes {FEWEST_DOCUMENTS} of like "
                "size. So the verdict is about these documents, and may not hold for others."
            )
        has_nfd_references = _is_decomposed(test.references)
        for arm, outputs in self.arms.items():
            failed = int((~self._has_learned[self.rows(arm)]).sum())
            if failed and self._has_learned.any():
                found.append(f"{arm}: {failed} of {self.seeds} runs learned nothing.")
            elif not failed and len({tuple(each.translations) for each in outputs}) < self.seeds:
                found.append(
                    f"{arm}: two runs gave the same translations. If they are one model, the "
                    "interval is too narrow."
                )
            if any(_is_decomposed(each.translations) for each in outputs) != has_nfd_references:
                found.append(
                    f"{arm}: its accents and the references' are stored in different Unicode forms "
                    "(NFC and NFD), so accented words do not match. Save all files as NFC."
                )
        lengths = self.scored[BLEU].statistics[0, :, 1]
        if fmean(map(len, test.references)) > 12 * lengths.mean():
            found.append(
                "The references hardly split into words, so BLEU means little. Choose a tokeniser "
                "for their language, such as zh, char or ja-mecab."
            )
        return found

    def sentence_bleus(self, arm: str) -> Floats:
        """Returns an array of [seeds, sentences]."""
        return bleus_of(self.scored[BLEU].statistics[self.rows(arm)], effective_order=True)

    @cached_property
    def _sums(self) -> dict[str, Floats]:
        statistics = [each.statistics for each in self.scored.values()]
        return dict(zip(self.scored, resampled_sums(statistics, self.test.groups), strict=True))

    @cached_property
    def _has_learned(self) -> NDArray[np.bool_]:
        test = self.test
        firsts = np.unique(test.linked.numbers, return_index=True)[1]
        rows = firsts[:: -(-len(firsts) // CHANCE_SENTENCES)].tolist()
        wrong = [test.references[row] for row in np.roll(rows, len(rows) // 2)]
        systems = [
            [output.translations[row] for row in rows]
            for outputs in self.arms.values()
            for output in outputs
        ]
        chance = bleus_of(Bleu(wrong, test.language, test.tokeniser).statistics(systems).sum(1))
        return np.asarray(self.scored[BLEU].scores >= CHANCE_FACTOR * chance + CHANCE_MARGIN)


def _is_decomposed(sentences: Sequence[str]) -> bool:
    """Whether accents are mostly stored apart from their letters."""
    apart, joined = (
        sum(not is_normalized(form, text) for text in sentences) for form in ("NFC", "NFD")
    )
    return apart > joined
