"""`rarity`: minus the sum of ln p(word), p being the word's share of its side of the training set."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Literal

from gradatim.scoring.scorers.base import TokenScorer

if TYPE_CHECKING:
    import polars as pl

    from gradatim.scoring.scorers.inputs import Text


class Rarity(TokenScorer):
    is_cheap = scores_new_text = True
    kind: Literal["rarity"] = "rarity"

    def fit_side(self, text: Text) -> None:
        from gradatim.scoring.models.unigrams import count_tokens
        from gradatim.scoring.storage.blocks import summed_counts
        from gradatim.scoring.storage.tables import write_table

        counts = summed_counts(text.map(lambda _, sentences: count_tokens(sentences, self.unit)))
        write_table(counts.sort("word"), text.fitted / "counts.parquet")

    def sentence_scorer(self, text: Text) -> Callable[[pl.Series], pl.Series]:
        from gradatim.scoring.models.unigrams import UnigramModel
        from gradatim.scoring.storage.tables import read_table
        from gradatim.scoring.text.tokens import summed_costs

        model = UnigramModel(read_table(text.fitted / "counts.parquet"))
        return partial(summed_costs, costs=model.costs, settings=self)
