"""`reverse`: another scorer's order, hardest first."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from gradatim.scoring.scorers.base import Scorer

if TYPE_CHECKING:
    from gradatim.scoring.scorers.inputs import Pairs, Scored
    from gradatim.scoring.storage.tables import Shard


class Reverse(Scorer):
    kind: Literal["reverse"] = "reverse"
    of: str

    def scorers_used(self) -> list[str]:
        return [self.of]

    def scores(self, pairs: Pairs, shard: Shard) -> Iterator[Scored]:
        return pairs.all_at_once((-pairs.percentiles(self.of)).to_frame("difficulty"), shard)
