"""The training pairs as one table, with a column for each scorer."""

from collections.abc import Callable
from itertools import starmap
from pathlib import Path

import polars as pl

from gradatim.scoring.storage.tables import (
    read_table,
    table_blocks,
    write_blocks,
)


def difficulty_table(
    train: Path,
    scores: dict[str, Path],
    output: Path,
    extend: Callable[[pl.DataFrame], pl.DataFrame] = pl.DataFrame.clone,
) -> None:
    """Writes the training pairs, with each scorer's difficulty and any columns that `extend` adds."""

    def with_scores(start: int, pairs: pl.DataFrame) -> pl.DataFrame:
        return pairs.with_columns(
            read_table(path, "difficulty", start=start, rows=len(pairs)).to_series().alias(name)
            for name, path in scores.items()
        )

    write_blocks(map(extend, starmap(with_scores, table_blocks(train))), output)
