"""`random`: a control that knows nothing about the pair."""

from pathlib import Path

from gradatim.scoring.scorers.settings import Random
from gradatim.scoring.storage.hashing import table_hashes
from gradatim.scoring.storage.tables import read_table, write_table


def score(table: Path, output: Path, settings: Random) -> None:
    difficulty = table_hashes(table, "random", settings.seed) / 2.0**64
    scores = read_table(table, "id").with_columns(difficulty=difficulty)
    write_table(scores, output, {"scorer": settings.model_dump()})
