"""`bert`: negative pseudo-log-likelihood in nats. Each piece is masked in turn, and predicted."""

from collections.abc import Iterator
from pathlib import Path

from gradatim.scoring.models.pretrained.base import NetworkOptions
from gradatim.scoring.models.pretrained.masked import MaskedScorer
from gradatim.scoring.scorers.resumable import EVERY_PIECE, Parts
from gradatim.scoring.scorers.settings import Bert
from gradatim.scoring.scorers.sides import Scored, SideScorer, Text
from gradatim.scoring.storage.tables import Shard


class Scorer(SideScorer[Bert]):
    def __init__(self, settings: Bert, parts: Path) -> None:
        super().__init__(settings, parts)
        self._model = MaskedScorer(NetworkOptions(**settings.network_options()))
        self.found = self._model.about

    def scores(self, text: Text, shard: Shard) -> Iterator[Scored]:
        parts = Parts(self.parts, self.settings, self.found)
        return parts.side_scores(
            text, shard, self._model.score, self.settings.passes or EVERY_PIECE
        )
