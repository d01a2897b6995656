"""`causal`: negative log-likelihood in nats, under a left-to-right language model."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from gradatim.scoring.scorers.base import PretrainedModelScorer

if TYPE_CHECKING:
    from gradatim.scoring.models.pretrained.causal import CausalNetwork
    from gradatim.scoring.scorers.inputs import Pairs, Scored, Text
    from gradatim.scoring.storage.tables import Shard


class Causal(PretrainedModelScorer):
    kind: Literal["causal"] = "causal"
    model: str = Field(default="Qwen/Qwen2.5-0.5B", min_length=1)

    @cached_property
    def network(self) -> CausalNetwork:
        from gradatim.scoring.models.pretrained.causal import CausalNetwork

        return CausalNetwork(self.network_options)

    def fit(self, pairs: Pairs) -> None:
        pairs.notes.update(self.network.about)

    def side_scores(self, text: Text, shard: Shard) -> Iterator[Scored]:
        from gradatim.scoring.scorers.resumable import ResumableParts

        parts = ResumableParts(text.pairs.parts, self.network.about, by_length=False)
        return parts.side_scores(text, shard, self.network.score, passes=1)
