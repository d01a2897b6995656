"""`lexical`: how much of each side has no translation on the other. It finds false pairs in seconds."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from gradatim.scoring.scorers.base import Scorer

if TYPE_CHECKING:
    import polars as pl

    from gradatim.scoring.scorers.inputs import Pairs


class Lexical(Scorer):
    version = 2
    scores_new_text = True

    kind: Literal["lexical"] = "lexical"
    sample: int = Field(default=200_000, ge=1, le=5_000_000)
    seed: int = 1

    def fit(self, pairs: Pairs) -> None:
        from gradatim.scoring.scorers.lexical.scoring import fit

        fit(self, pairs)

    def block_scorer(self, pairs: Pairs) -> Callable[[pl.DataFrame], pl.DataFrame]:
        from gradatim.scoring.scorers.lexical.scoring import block_scorer

        return block_scorer(pairs)
