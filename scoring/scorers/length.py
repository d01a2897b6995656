"""`length`: the number of words."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Literal

from gradatim.scoring.scorers.base import TokenScorer

if TYPE_CHECKING:
    import polars as pl

    from gradatim.scoring.scorers.inputs import Text


class Length(TokenScorer):
    is_cheap = scores_new_text = True
    kind: Literal["length"] = "length"
    reduce: Literal["sum"] = "sum"  # a mean of ones says nothing

    def sentence_scorer(self, text: Text) -> Callable[[pl.Series], pl.Series]:
        from gradatim.scoring.text.tokens import token_counts

        return partial(token_counts, unit=self.unit)
