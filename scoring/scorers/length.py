"""`length`: the number of words."""

from pathlib import Path

from scoring.scorers.settings import Length
from scoring.scorers.sides import score_sides, token_counts


def score(table: Path, output: Path, settings: Length) -> None:
    score_sides(lambda sentences: token_counts(sentences, settings.unit), table, output, settings)
