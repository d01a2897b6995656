"""`random`: a seeded hash of the pair, as a control that knows nothing about it."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

from gradatim.scoring.scorers.base import Scorer

if TYPE_CHECKING:
    import polars as pl

    from gradatim.scoring.scorers.inputs import Pairs


class Random(Scorer):
    scores_new_text = True
    kind: Literal["random"] = "random"
    seed: int = 1

    def block_scorer(self, pairs: Pairs) -> Callable[[pl.DataFrame], pl.DataFrame]:
        from gradatim.scoring.storage.hashing import pair_hashes

        return lambda block: block.select(
            difficulty=pair_hashes(block, "random", self.seed) / 2.0**64
        )
