"""Where to cut a crawl's scores."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from gradatim.scoring.errors import InputError
from gradatim.scoring.scorers.base import Scorer


@dataclass(frozen=True)
class CutRule:
    """A pair is too far apart at a multiple of its corpus's median distance.

    The median shows how freely this corpus translates and how well the model knows its languages.
    `lowest` spares corpora that are literal throughout, and `highest` holds where most pairs are bad.
    """

    times_median: float
    lowest: float
    highest: float

    def cut(self, difficulty: pl.Series) -> float:
        median = float(np.median(difficulty.to_numpy()))
        return min(self.highest, max(self.lowest, self.times_median * median))


# For each scorer with its default settings. docs/measurements.md says how they were chosen.
RULES = {"embedding": CutRule(2.2, 0.28, 0.6), "embedding-fast": CutRule(1.8, 0.2, 0.35)}


def cut_rule(scorer: Scorer) -> CutRule:
    if scorer.kind not in RULES or scorer.model_dump(exclude_defaults=True):
        raise InputError(
            f"only {' and '.join(RULES)}, with the default model, can choose the cut. "
            "Give the share to keep, as in --keep 80."
        )
    return RULES[scorer.kind]
