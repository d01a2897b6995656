"""Joins text that comes already cut into subwords. BLEU on pieces is far from BLEU on words."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from gradatim.scoring.storage.files import SIDES


@dataclass(frozen=True)
class Marks:
    name: str
    pattern: str
    # Of the sentences on one side. Below this, the marks are taken for ordinary text.
    least_share: float
    join: Callable[[pl.Expr], pl.Expr]

    def are_in(self, pairs: pl.DataFrame) -> bool:
        counts = pairs.select(pl.col(SIDES).str.contains(self.pattern).sum()).row(0)
        return bool(max(counts) >= self.least_share * len(pairs) and sum(counts) > 1)

    def undone(self, pairs: pl.DataFrame) -> pl.DataFrame:
        return pairs.with_columns(self.join(pl.col(side)) for side in SIDES)


def _join_sentencepiece(text: pl.Expr) -> pl.Expr:
    joined = text.str.replace_all(" ", "", literal=True).str.replace_all("▁", " ", literal=True)
    # The other side may not have been cut.
    return pl.when(text.str.contains("▁")).then(joined.str.strip_chars(" ")).otherwise(text)


_KINDS = (
    Marks("SentencePiece's ▁", r"^(\S+ )?▁", 0.5, _join_sentencepiece),
    Marks("BPE's @@", r"[^\s@]@@ \S", 0.01, lambda text: text.str.replace_all("@@( |$)", "")),
    Marks("WordPiece's ##", r"\w ##\w", 0.05, lambda text: text.str.replace_all(r" ##(\S)", "$1")),
)


def find_marks(pairs: pl.DataFrame) -> Marks | None:
    return next((marks for marks in _KINDS if marks.are_in(pairs)), None)
