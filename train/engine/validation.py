"""What a run measures while it trains, and the choices that follow from dev."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gradatim.scoring.curriculum.shard_folder import ShardFolder
from gradatim.scoring.errors import InputError
from gradatim.train.decoding.teacher_forcing import teacher_force
from gradatim.train.decoding.translate import Translator
from gradatim.train.evaluation.metrics import Bleu

PROBE_PAIRS = 100
TRACKED_TEST_PAIRS = 500
Point = dict[str, Any]


def _spread(count: int, most: int) -> NDArray[np.int64]:
    return np.arange(min(count, most)) * count // min(count, most)


class Validation:
    def __init__(self, corpus: ShardFolder, translator: Translator) -> None:
        self._translator, self._dev = translator, corpus.held_out("dev")
        if not self._dev.sources:
            raise InputError(f"{corpus.path} has no dev set, which training needs.")
        self._bleu = Bleu(
            self._dev.references,
            corpus.target_language,
            other_references=self._dev.other_references,
        )
        self._pieces = translator.encode(self._dev.sources, self._dev.references)
        self._probe = _spread(len(self._dev.sources), PROBE_PAIRS)
        test = corpus.held_out("test")
        rows = _spread(len(test.sources), TRACKED_TEST_PAIRS)
        self._test_sources = [test.sources[row] for row in rows]
        references = [test.references[row] for row in rows]
        others = [test.other_references[row] for row in rows] if test.other_references else ()
        self._test_bleu = (
            Bleu(references, corpus.target_language, other_references=others)
            if references
            else None
        )

    def probe_loss(self) -> float:
        """Returns the dev loss on a few pairs, which is cheap enough to pace by."""
        sources, targets = (side.select(self._probe) for side in self._pieces)
        return teacher_force(
            self._translator.model, sources, targets, self._translator.hardware
        ).loss()

    def measure(self, competence: float) -> Point:
        translator, percentiles = self._translator, self._dev.percentiles
        dev = teacher_force(translator.model, *self._pieces, translator.hardware)
        admitted = np.full(len(dev.costs), competence == 1)
        if percentiles is not None:
            admitted = percentiles <= competence
        return {
            "competence": competence,
            "dev_bleu": self._bleu.score(translator.translate(self._dev.sources, beam=1)),
            "dev_loss": dev.loss(),
            "dev_loss_admitted": dev.loss(admitted) if admitted.any() else None,
            "dev_accuracy": dev.accuracy(),
            "probe_loss": dev.loss(self._probe),
            # For the report's curve. Nothing is chosen by it.
            "test_bleu": self._test_bleu
            and self._test_bleu.score(translator.translate(self._test_sources, beam=1)),
        }


def is_best(curve: Sequence[Point]) -> bool:
    return bool(curve[-1]["dev_bleu"] >= max(point["dev_bleu"] for point in curve))


def has_stalled(curve: Sequence[Point], patience: int | None) -> bool:
    """Whether neither dev BLEU nor dev loss has improved. BLEU alone can stay at zero in a warm-up."""
    if patience is None or len(curve) <= patience:
        return False
    earlier, recent = curve[:-patience], curve[-patience:]
    return all(
        max(sign * point[name] for point in recent) <= max(sign * point[name] for point in earlier)
        for name, sign in (("dev_bleu", 1), ("dev_loss", -1))
    )
