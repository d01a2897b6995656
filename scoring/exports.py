"""The training pairs in forms that other trainers read."""

from pathlib import Path

import polars as pl

from scoring.ranking import easiest_first
from scoring.storage import written_aside
from scoring.tables import SIDES, on_both_sides, read_table


def write_sorted_text(train: Path, raw: Path, source: Path, target: Path) -> None:
    """Two aligned text files, in the order of the scorer's percentiles."""
    pairs = read_table(train, "id", *SIDES)
    _, order = easiest_first(pairs, raw)

    def write(texts: pl.Series) -> None:
        with written_aside(source if texts.name == "source" else target) as scratch:
            texts.gather(order).to_frame().write_csv(
                scratch, include_header=False, quote_style="never"
            )

    on_both_sides(write, pairs)
