"""What the pages say about rejected pairs: each reason's meaning, count and examples."""

from collections.abc import Mapping
from pathlib import Path

import polars as pl

from gradatim.scoring.storage.tables import scan_table
from gradatim.workflow.report.corpus_data import shortened
from gradatim.workflow.report.page import Json

EXAMPLES = 3
REASONS = {
    "malformed": "the row is not a pair",
    "invalid_bytes": "it has bytes that its file's encoding does not allow",
    "unconfirmed": "its file marks the translation as a draft",
    "empty": "a side is empty",
    "too_long": "a side is over the limit of words or characters",
    "long_word": "a word is over the limit of characters",
    "length_ratio": "one side is far longer than the other",
    "copy": "the two sides are the same text",
    "duplicate": "an earlier pair is the same",
    "overlap": "a side is also in dev or test",
    "wrong_language": "a side is in another language",
    "spoiled": "`noise` put a spoiled copy in its place",
    "near_duplicate": "an earlier pair differs only in numbers, names, case or a few words",
    "score": "its difficulty is above the cut",
}


def rejected_groups(table: Path, counts: Mapping[str, int], read: int) -> list[Json]:
    def examples(reason: str) -> list[Json]:
        pairs = scan_table(table).filter(pl.col("reason") == reason)
        shown = pairs.gather_every(-(-counts[reason] // EXAMPLES)).collect(engine="streaming")
        return shortened(shown).to_dicts()

    return [
        {
            "reason": reason,
            "meaning": REASONS.get(reason, ""),
            "pairs": count,
            "share": count / read,
            "examples": examples(reason),
        }
        for reason, count in counts.items()
    ]
