"""`bert-fast`: `bert` on a sample, and a student of that sample on the rest."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from gradatim.scoring.scorers.base import MULTILINGUAL_BERT, PretrainedModelScorer

if TYPE_CHECKING:
    from gradatim.scoring.scorers.inputs import Scored, Text
    from gradatim.scoring.storage.tables import Shard


class BertFast(PretrainedModelScorer):
    kind: Literal["bert-fast"] = "bert-fast"
    model: str = Field(default=MULTILINGUAL_BERT, min_length=1)
    within_word: bool = False
    sample: int = Field(default=90_000, ge=100, le=500_000)
    check: int = Field(default=500, ge=10, le=100_000)
    seed: int = Field(default=1, ge=-(2**63), lt=2**63)

    def fit_side(self, text: Text) -> None:
        from gradatim.scoring.scorers.bert_fast.scoring import fit

        fit(self, text)

    def side_scores(self, text: Text, shard: Shard) -> Iterator[Scored]:
        from gradatim.scoring.scorers.bert_fast.scoring import scores

        return scores(self, text, shard)
