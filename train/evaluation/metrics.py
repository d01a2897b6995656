"""sacreBLEU, with the tokeniser that fits the target language."""

from collections.abc import Sequence
from itertools import zip_longest

from sacrebleu import BLEU, CHRF

# The default tokeniser splits at spaces, which these languages do not write.
_TOKENISERS = {
    **dict.fromkeys(["zh", "cmn", "yue", "wuu", "lzh"], "zh"),
    **dict.fromkeys(["ja", "th", "lo", "km", "my", "bo", "dz"], "char"),
}
# Kulokoski (2024) puts spaces around these marks, and then splits at spaces.
_KULOKOSKI = {ord(mark): f" {mark} " for mark in '.,!?()"'}


class Bleu:
    """Scores translations of one set, whose references are tokenised once.

    `other_references` has a list for each sentence, of its references after the first.
    """

    def __init__(
        self,
        references: Sequence[str],
        language: str,
        tokeniser: str | None = None,
        other_references: Sequence[Sequence[str]] = (),
    ) -> None:
        tokeniser = tokeniser or _TOKENISERS.get(language.partition("-")[0], "13a")
        self._spacing = _KULOKOSKI if tokeniser == "kulokoski" else {}
        tokeniser = "none" if self._spacing else tokeniser
        self._references = list(map(self._spaced, _by_sentence(references, other_references)))
        # `force` only silences a warning about corpora that come tokenised.
        self._metric = BLEU(tokenize=tokeniser, references=_streams(self._references), force=True)
        self._sentence_metric = BLEU(tokenize=tokeniser, effective_order=True)

    def _spaced(self, sentences: Sequence[str]) -> list[str]:
        return [sentence.translate(self._spacing) for sentence in sentences]

    def score(self, hypotheses: Sequence[str]) -> float:
        return float(self._metric.corpus_score(self._spaced(hypotheses), None).score)

    def by_sentence(self, hypotheses: Sequence[str]) -> list[dict[str, object]]:
        """Returns each sentence's `bleu`, and its `counts`: two lengths, then matches and totals by order."""
        pairs = zip(self._spaced(hypotheses), self._references, strict=True)
        scores = (self._sentence_metric.sentence_score(ours, theirs) for ours, theirs in pairs)
        return [
            {"bleu": each.score, "counts": [each.sys_len, each.ref_len, *each.counts, *each.totals]}
            for each in scores
        ]

    @property
    def signature(self) -> str:
        signature = str(self._metric.get_signature())
        return signature.replace("tok:none", "tok:kulokoski") if self._spacing else signature


def chrf(
    hypotheses: Sequence[str],
    references: Sequence[str],
    other_references: Sequence[Sequence[str]] = (),
) -> tuple[float, str]:
    """Returns the chrF score and its signature."""
    metric = CHRF()
    streams = _streams(_by_sentence(references, other_references))
    return metric.corpus_score(hypotheses, streams).score, str(metric.get_signature())


def _by_sentence(references: Sequence[str], others: Sequence[Sequence[str]]) -> list[list[str]]:
    pairs = zip(references, others or [()] * len(references), strict=True)
    return [[first, *rest] for first, rest in pairs]


def _streams(references: list[list[str]]) -> list[Sequence[str]]:
    """All first references, all second ones and so on. sacreBLEU takes None where one is missing."""
    return list(zip_longest(*references))
