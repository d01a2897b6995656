"""What the pages say about near-duplicates."""

from pathlib import Path

import polars as pl

from gradatim.scoring.storage.files import SIDES
from gradatim.scoring.storage.tables import read_table, scan_table
from gradatim.workflow.report.corpus_data import shortened
from gradatim.workflow.report.page import Json

SHOWN_PATTERNS = 8


def near_duplicate_summary(table: Path, train: Path) -> Json:
    """Counts each part's pairs that are like a training pair, and shows the most repeated patterns."""
    found = read_table(table).filter(pl.col("original_part") == "train")
    counts = dict(found["part"].value_counts().rows())
    patterns = (
        found.filter(pl.col("part") == "train")
        .group_by("original")
        .agg(pairs=pl.len() + 1, example=pl.col("id").min())
        .sort("pairs", "original", descending=[True, False])
        .head(SHOWN_PATTERNS)
    )
    ids = [*patterns["original"], *patterns["example"]]
    text = scan_table(train).select("id", *SIDES).filter(pl.col("id").is_in(ids))
    by_id = {pair["id"]: pair for pair in shortened(text.collect(engine="streaming")).to_dicts()}
    return {
        "counts": {part: counts.get(part, 0) for part in ("train", "dev", "test")},
        "patterns": [
            {"pairs": pairs, "examples": [by_id[original], by_id[example]]}
            for original, pairs, example in patterns.rows()
        ],
    }
