"""`bert`: negative pseudo-log-likelihood in nats. Each piece is masked in turn, and predicted."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from gradatim.scoring.hardware.devices import Precision
from gradatim.scoring.scorers.base import MULTILINGUAL_BERT, PretrainedModelScorer

if TYPE_CHECKING:
    from gradatim.scoring.models.pretrained.masked import MaskedNetwork
    from gradatim.scoring.scorers.inputs import Pairs, Scored, Text
    from gradatim.scoring.storage.tables import Shard


class Bert(PretrainedModelScorer):
    kind: Literal["bert"] = "bert"
    model: str = Field(default=MULTILINGUAL_BERT, min_length=1)
    within_word: bool = False
    passes: int | None = Field(default=None, ge=2)
    precision: Literal[Precision, "int8"] = "auto"  # type: ignore[assignment]

    @cached_property
    def network(self) -> MaskedNetwork:
        from gradatim.scoring.models.pretrained.masked import MaskedNetwork

        return MaskedNetwork(self.network_options)

    def fit(self, pairs: Pairs) -> None:
        pairs.notes.update(self.network.about)

    def side_scores(self, text: Text, shard: Shard) -> Iterator[Scored]:
        from gradatim.scoring.scorers.resumable import EVERY_PIECE, ResumableParts

        parts = ResumableParts(text.pairs.parts, self.network.about)
        return parts.side_scores(text, shard, self.network.score, self.passes or EVERY_PIECE)
