"""`causal`: negative log-likelihood in nats, under a left-to-right language model."""

from collections.abc import Iterator
from pathlib import Path

from gradatim.scoring.models.pretrained.base import NetworkOptions
from gradatim.scoring.models.pretrained.causal import CausalScorer
from gradatim.scoring.scorers.resumable import Parts
from gradatim.scoring.scorers.settings import Causal
from gradatim.scoring.scorers.sides import Scored, SideScorer, Text
from gradatim.scoring.storage.tables import Shard


class Scorer(SideScorer[Causal]):
    def __init__(self, settings: Causal, parts: Path) -> None:
        super().__init__(settings, parts)
        self._model = CausalScorer(NetworkOptions(**settings.network_options()))
        self.found = self._model.about

    def scores(self, text: Text, shard: Shard) -> Iterator[Scored]:
        parts = Parts(self.parts, self.settings, self.found)
        return parts.side_scores(text, shard, self._model.score, passes=1)
