"""How much a run trains: its settings, worked out for one corpus."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from gradatim.train.settings import TrainSettings

# `dropout: auto`, by the most epochs that a rate serves. Unrepeated data cannot be overfitted.
AUTO_DROPOUT = {3.0: 0.0, 12.0: 0.1, math.inf: 0.2}


@dataclass(frozen=True)
class Budget:
    steps: int  # the length of the schedule
    last_step: int  # earlier, if the baseline stopped early
    batch: float  # what an update holds: target tokens, or sentences
    by_sentences: bool
    dropout: float
    patience: int | None = None

    @classmethod
    def of(cls, settings: TrainSettings, pairs: int, tokens: int) -> "Budget":
        """Works out the budget for a corpus of this many pairs and target tokens."""
        by_sentences = settings.batch_sentences is not None
        batch = (settings.batch_sentences or settings.batch_tokens or 0) * settings.accumulation
        epoch_steps = (pairs if by_sentences else tokens) / batch
        by_epochs = settings.epochs and math.ceil(settings.epochs * epoch_steps)
        steps = int(min(limit for limit in (settings.steps, by_epochs) if limit))
        dropout = settings.dropout
        if dropout == "auto":
            epochs = steps / epoch_steps
            dropout = next(rate for most, rate in AUTO_DROPOUT.items() if epochs <= most)
        return cls(steps, steps, batch, by_sentences, dropout, settings.patience)

    def matched_to(self, baseline: Mapping[str, Any]) -> "Budget":
        """Returns a budget of the baseline's updates and tokens, since easy sentences are shorter."""
        batch = baseline["target_tokens"] / baseline["steps"] if self.by_sentences else self.batch
        return Budget(self.steps, baseline["steps"], batch, False, self.dropout)

    def evaluation_steps(self, evaluations: int) -> list[int]:
        count = min(evaluations, self.steps)
        steps = (self.steps * (number + 1) // count for number in range(count))
        return [*(step for step in steps if step < self.last_step), self.last_step]
