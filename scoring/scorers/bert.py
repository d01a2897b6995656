"""`bert`: negative pseudo-log-likelihood in nats. Each piece is masked in turn, and predicted."""

from collections.abc import Iterator
from pathlib import Path

from scoring.neural.masked import MaskedScorer
from scoring.neural.pretrained import NetworkOptions
from scoring.neural.resumable import EVERY_PIECE, Parts
from scoring.scorers.settings import Bert
from scoring.scorers.sides import Scored, SideScorer, Text
from scoring.tables import Shard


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
