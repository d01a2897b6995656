"""What the scorers of a side share: its text in blocks, its tokens, and their two steps."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import polars as pl

from gradatim.scoring.curriculum.sentences import Rows
from gradatim.scoring.errors import InputError
from gradatim.scoring.scorers.settings import SidedScorer, TextScorer, Unit
from gradatim.scoring.storage.blocks import in_threads
from gradatim.scoring.storage.tables import WHOLE, Shard, spread_over, table_blocks
from gradatim.scoring.text.word_counts import count_words
from gradatim.scoring.text.words import words

# A model that knows fewer of the words than this was made from text that is cut up differently.
KNOWN_WORDS = 0.5
Scored = tuple[Rows, pl.Series]  # rows of the table, and their scores


@dataclass(frozen=True)
class Text:
    """One side of train.parquet, or of pieces.parquet when the unit is the piece."""

    table: Path
    side: str
    column: str
    fitted: Path  # a folder for what `fit` leaves to `scores`

    def map[Result](
        self, work: Callable[[Rows, pl.Series], Result], shard: Shard = WHOLE
    ) -> Iterator[Result]:
        def on_block(block: tuple[int, pl.DataFrame]) -> Result:
            start, sentences = block[0], block[1].to_series()
            return work(start + np.arange(len(sentences)), sentences)

        return in_threads(on_block, table_blocks(self.table, self.column, shard=shard))

    def scored(self, score: Callable[[pl.Series], pl.Series], shard: Shard) -> Iterator[Scored]:
        return self.map(lambda rows, sentences: (rows, score(sentences)), shard)


class SideScorer[Settings: SidedScorer](ABC):
    """`fit` and each shard's `scores` may run in different jobs, so they meet only in files."""

    is_cheap: ClassVar[bool] = False  # and so scores even the side that does not count

    def __init__(self, settings: Settings, parts: Path) -> None:
        """`parts` is a folder that outlives a failed job, for slow work that should not be redone."""
        self.settings, self.parts = settings, parts
        self.found: dict[str, Any] = {}  # by the end of `fit`; stored with the settings

    def fit(self, text: Text) -> None:  # noqa: B027
        """Learns whatever depends on the whole side."""

    @abstractmethod
    def scores(self, text: Text, shard: Shard) -> Iterator[Scored]:
        """Over all shards, each row once."""


def tokens(unit: Unit) -> pl.Expr:
    """The first column's sentences as lists. For `piece`, that column holds piece ids already."""
    sentences = pl.first()
    spaced = sentences.str.split(" ").list.filter(pl.element() != "")
    return {"word": words(sentences), "space": spaced, "piece": sentences}[unit]


def token_counts(sentences: pl.Series, unit: Unit) -> pl.Series:
    if unit == "word":
        return count_words(sentences)
    return sentences.to_frame().select(tokens(unit).list.len()).to_series()


def reduced(costs: pl.Series, sentences: pl.Series, settings: TextScorer) -> pl.Series:
    """Summed costs as they are, or by token."""
    if settings.reduce == "sum":
        return costs
    # In NumPy, since Polars rounds differently when a block has one row.
    counts = token_counts(sentences, settings.unit).to_numpy()
    return pl.Series(costs.to_numpy() / counts.clip(min=1))


def check_known(path: Path, known: Container[str], text: Text, unit: Unit) -> None:
    sample = spread_over(text.table, text.column)
    found = sample.select(tokens(unit).explode(empty_as_null=False)).to_series()
    if (count := sum(word in known for word in found)) < KNOWN_WORDS * len(found):
        raise InputError(
            f"{path} knows only {count / len(found):.0%} of the words to score. Check its language, and "
            "`unit`: `word` is lower-cased with punctuation split off, `space` is the text as it is."
        )
