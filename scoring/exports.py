"""The training pairs in forms that other trainers read."""

from pathlib import Path

from scoring.storage import written_aside
from scoring.tables import SIDES, read_table


def write_sorted_text(train: Path, scores: Path, source: Path, target: Path) -> None:
    """Two aligned text files, easiest pair first."""
    order = read_table(scores, "percentile").to_series().arg_sort()
    pairs = read_table(train, *SIDES)[order]
    for side, path in zip(SIDES, (source, target), strict=True):
        with written_aside(path) as scratch:
            pairs.select(side).write_csv(scratch, include_header=False, quote_style="never")
