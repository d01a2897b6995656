"""What a scorer is given: the corpus in blocks, as pairs or as one side, and folders for its work."""

from collections.abc import Callable, Container, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from gradatim.scoring.corpus.cleaning.rules import normalised
from gradatim.scoring.corpus.readers.text import read_lines
from gradatim.scoring.curriculum.sentences import Rows
from gradatim.scoring.errors import InputError
from gradatim.scoring.progress import progress_bar
from gradatim.scoring.scorers.base import Unit
from gradatim.scoring.storage.blocks import map_in_threads
from gradatim.scoring.storage.files import SIDES, read_json
from gradatim.scoring.storage.tables import (
    WHOLE,
    Shard,
    read_table,
    row_count,
    sample_rows,
    table_blocks,
)
from gradatim.scoring.text.tokens import tokens

# A model that knows fewer of the words than this was made from text that is tokenised differently.
KNOWN_WORDS = 0.5
QUIET_SECONDS = 5  # before a progress bar appears


class Scored(NamedTuple):
    """Some rows of the table, and their `difficulty`, `source_score` or `target_score`."""

    rows: Rows
    scores: pl.DataFrame


@dataclass(frozen=True)
class Pairs:
    table: Path  # of text, or of subword ids if the scorer reads pieces
    fitted: Path  # the folder in which fitting leaves its results for scoring
    parts: Path  # a folder that outlives a failed job, for slow work that should not be redone
    others: Mapping[str, Path] = field(default_factory=dict)  # the ranked scores that it uses
    notes: dict[str, Any] = field(default_factory=dict)  # from fitting; stored with the scores

    def side(self, side: str, as_pieces: bool) -> Text:
        return Text(self, side, f"{side}_ids" if as_pieces else side)

    def sentences_in(self, path: Path, side: str) -> Iterator[pl.Series]:
        """Yields blocks of the sentences in a user's file, which is in this side's language."""
        summary = self.table.with_name("summary.json")
        languages = read_json(summary).get("languages") if summary.exists() else None
        is_empty = True
        # The language tells which encodings the file may have.
        for block in read_lines(path, (languages[SIDES.index(side)],) if languages else ()):
            lines = normalised(block["text"])
            if len(sentences := lines.filter(lines != "")):
                is_empty = False
                yield sentences
        if is_empty:
            raise InputError(f"{path} is empty.")

    def percentiles(self, scorer: str) -> pl.Series:
        """Another scorer's percentiles, row for row."""
        return read_table(self.others[scorer], "percentile").to_series()

    def map[Result](
        self, work: Callable[[Rows, pl.DataFrame], Result], *columns: str, shard: Shard = WHOLE
    ) -> Iterator[Result]:
        """Calls `work` with each block's row numbers and columns, in several threads."""

        def on_block(block: tuple[int, pl.DataFrame]) -> Result:
            return work(block[0] + np.arange(len(block[1])), block[1])

        return map_in_threads(on_block, table_blocks(self.table, *columns, shard=shard))

    def scored(
        self, score: Callable[[pl.DataFrame], pl.DataFrame], shard: Shard
    ) -> Iterator[Scored]:
        blocks = self.map(lambda rows, block: Scored(rows, score(block)), *SIDES, shard=shard)
        return self.with_progress(blocks, shard)

    def all_at_once(self, scores: pl.DataFrame, shard: Shard) -> Iterator[Scored]:
        """Hands over scores that were made for all rows together. The first shard takes them."""
        if shard.number == 0:
            yield Scored(np.arange(len(scores)), scores)

    def with_progress(self, blocks: Iterator[Scored], shard: Shard) -> Iterator[Scored]:
        total = row_count(self.table) // shard.count
        with progress_bar(desc="scoring", total=total, unit=" pairs", delay=QUIET_SECONDS) as bar:
            for block in blocks:
                bar.update(len(block.rows))
                yield block


@dataclass(frozen=True)
class Text:
    """One side of the pairs."""

    pairs: Pairs
    side: str
    column: str

    @property
    def table(self) -> Path:
        return self.pairs.table

    @property
    def fitted(self) -> Path:
        return self.pairs.fitted / self.side

    def map[Result](
        self, work: Callable[[Rows, pl.Series], Result], shard: Shard = WHOLE
    ) -> Iterator[Result]:
        """Calls `work` with each block's row numbers and sentences, in several threads."""
        return self.pairs.map(
            lambda rows, block: work(rows, block.to_series()), self.column, shard=shard
        )

    def scored(self, score: Callable[[pl.Series], pl.Series], shard: Shard) -> Iterator[Scored]:
        blocks = self.map(lambda rows, sentences: self.result(rows, score(sentences)), shard)
        return self.pairs.with_progress(blocks, shard)

    def result(self, rows: Rows, scores: pl.Series) -> Scored:
        return Scored(rows, scores.to_frame(f"{self.side}_score"))

    def check_known(self, path: Path, known: Container[str], unit: Unit) -> None:
        """Stops if the user's model at `path` knows too few of this side's words."""
        sample = sample_rows(self.table, self.column)
        found = sample.select(tokens(unit).explode(empty_as_null=False)).to_series()
        if (count := sum(word in known for word in found)) < KNOWN_WORDS * len(found):
            raise InputError(
                f"{path} knows only {count / len(found):.0%} of the words to score. Check its language, and "
                "`unit`: `word` is lower-cased with punctuation split off, `space` is the text as it is."
            )
