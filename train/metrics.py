"""sacreBLEU, with the tokeniser that fits the target language."""

from collections.abc import Sequence

from sacrebleu import BLEU

# The default tokeniser splits at spaces, which these languages do not write.
_TOKENISERS = {
    **dict.fromkeys(["zh", "cmn", "yue", "wuu", "lzh"], "zh"),
    **dict.fromkeys(["ja", "th", "lo", "km", "my", "bo", "dz"], "char"),
}


class Bleu:
    """Scores translations of one set, whose references are tokenised once."""

    def __init__(self, references: Sequence[str], language: str) -> None:
        tokeniser = _TOKENISERS.get(language.partition("-")[0], "13a")
        # `force` only silences a warning about corpora that come tokenised.
        self._metric = BLEU(tokenize=tokeniser, references=[references], force=True)

    def score(self, hypotheses: Sequence[str]) -> float:
        return float(self._metric.corpus_score(hypotheses, None).score)

    @property
    def signature(self) -> str:
        return str(self._metric.get_signature())
