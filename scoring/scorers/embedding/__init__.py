"""`embedding`: the cosine distance between the two sides' sentence embeddings."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from gradatim.scoring.scorers.base import SentenceEncoderScorer

if TYPE_CHECKING:
    from gradatim.scoring.scorers.inputs import Pairs, Scored
    from gradatim.scoring.storage.tables import Shard


class Embedding(SentenceEncoderScorer):
    kind: Literal["embedding"] = "embedding"
    vectors: str | None = Field(default=None, min_length=1)  # a folder to store them in

    def fit(self, pairs: Pairs) -> None:
        from gradatim.scoring.scorers.embedding.scoring import fit

        fit(self, pairs)

    def scores(self, pairs: Pairs, shard: Shard) -> Iterator[Scored]:
        from gradatim.scoring.scorers.embedding.scoring import scores

        return scores(self, pairs, shard)
