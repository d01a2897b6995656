"""The `pilot` scorer: a pair's cross-entropy under small translation models that did not train on it.

A side's score is its cost given the other side, so it can show that a pair is not a translation.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from gradatim.scoring.scorers.base import Side, TorchScorer

if TYPE_CHECKING:
    from gradatim.scoring.scorers.inputs import Scored, Text
    from gradatim.scoring.storage.tables import Shard


class Pilot(TorchScorer):
    kind: Literal["pilot"] = "pilot"
    side: Literal[Side, "both"] = "target"
    reduce: Literal["sum", "mean"] = "mean"
    folds: int = Field(default=2, ge=2, le=20)
    steps: int = Field(default=600, ge=1, le=1_000_000)
    seed: int = Field(default=1, ge=0, lt=2**32)

    def reads_pieces(self) -> bool:
        return True

    def fit_side(self, text: Text) -> None:
        from gradatim.train.pilot.scoring import fit

        fit(self, text)

    def side_scores(self, text: Text, shard: Shard) -> Iterator[Scored]:
        from gradatim.train.pilot.scoring import scores

        return scores(self, text, shard)
