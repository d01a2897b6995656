"""`mix`: a weighted mean of other scorers' percentiles, which puts them all on one scale."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from gradatim.scoring.scorers.base import Scorer

if TYPE_CHECKING:
    from gradatim.scoring.scorers.inputs import Pairs, Scored
    from gradatim.scoring.storage.tables import Shard


class Mix(Scorer):
    kind: Literal["mix"] = "mix"
    weights: dict[str, Annotated[float, Field(gt=0, le=1e100)]] = Field(min_length=1)

    def scorers_used(self) -> list[str]:
        return list(self.weights)

    def scores(self, pairs: Pairs, shard: Shard) -> Iterator[Scored]:
        total = sum(self.weights.values())
        first, *rest = (
            pairs.percentiles(name) * (weight / total) for name, weight in self.weights.items()
        )
        return pairs.all_at_once(sum(rest, first).to_frame("difficulty"), shard)
