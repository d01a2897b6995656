"""`norm`: the sum of the norms of a sentence's word vectors (Liu et al., 2020).

Skip-gram gives short vectors to words that go with anything, and long ones to words of few contexts.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from gradatim.scoring.scorers.base import Side, TokenScorer

if TYPE_CHECKING:
    from gradatim.scoring.scorers.inputs import Scored, Text
    from gradatim.scoring.storage.tables import Shard


class Norm(TokenScorer):
    version = 3
    scores_new_text = True
    file_keys = ("vectors",)
    kind: Literal["norm"] = "norm"
    vectors: str | dict[Side, str] | None = None
    sample: int = Field(default=1_000_000, ge=1, le=100_000_000)
    seed: int = Field(default=1, ge=0, lt=2**32)

    def fit_side(self, text: Text) -> None:
        from gradatim.scoring.scorers.norm.scoring import fit

        fit(self, text)

    def side_scores(self, text: Text, shard: Shard) -> Iterator[Scored]:
        from gradatim.scoring.scorers.norm.scoring import scores

        return scores(self, text, shard)
