"""`embedding-fast`: how far each piece of a pair is from its nearest one on the other side.

The model encodes each distinct piece once, and no sentence, so its cost stops growing with the corpus.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from gradatim.scoring.scorers.base import SentenceEncoderScorer

if TYPE_CHECKING:
    from gradatim.scoring.scorers.inputs import Pairs, Scored
    from gradatim.scoring.storage.tables import Shard


class EmbeddingFast(SentenceEncoderScorer):
    kind: Literal["embedding-fast"] = "embedding-fast"
    # The cosine from which two pieces count as translations of each other. It suits LaBSE.
    full_match: float = Field(default=0.75, gt=0, le=1)

    def fit(self, pairs: Pairs) -> None:
        from gradatim.scoring.scorers.embedding_fast.scoring import fit

        fit(self, pairs)

    def scores(self, pairs: Pairs, shard: Shard) -> Iterator[Scored]:
        from gradatim.scoring.scorers.embedding_fast.scoring import scores

        return scores(self, pairs, shard)
