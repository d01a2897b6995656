"""`chain`: filters by one scorer, and orders what is left by another."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from gradatim.scoring.scorers.base import Scorer

if TYPE_CHECKING:
    from gradatim.scoring.scorers.inputs import Pairs, Scored
    from gradatim.scoring.storage.tables import Shard


class Chain(Scorer):
    """A kept pair's difficulty is its `order` percentile. Any other's is 1 plus its `filter` percentile."""

    kind: Literal["chain"] = "chain"
    filter: str
    keep: int = Field(ge=1, le=99)  # percent
    order: str

    def scorers_used(self) -> list[str]:
        return [self.filter, self.order]

    def scores(self, pairs: Pairs, shard: Shard) -> Iterator[Scored]:
        filtering, ordering = map(pairs.percentiles, self.scorers_used())
        difficulty = ordering.zip_with(filtering <= self.keep / 100, 1 + filtering)
        return pairs.all_at_once(difficulty.to_frame("difficulty"), shard)
