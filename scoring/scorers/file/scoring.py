"""Reads scores that were made elsewhere."""

from pathlib import Path

import polars as pl

from gradatim.scoring.corpus.readers.text import read_lines
from gradatim.scoring.curriculum.ranking import checked_scores
from gradatim.scoring.errors import InputError
from gradatim.scoring.storage.files import read_json
from gradatim.scoring.storage.tables import read_table


def imported_scores(path: Path, table: Path) -> pl.DataFrame:
    """Returns the scores in `path` for each row of a corpus's training `table`."""
    ids = read_table(table, "id").to_series()
    if path.suffix.lower() == ".parquet":
        return checked_scores(path, ids).drop("id")
    numbers = _numbers(path)
    parts = read_json(table.with_name("summary.json"))["read_by_part"]
    for part, made in {"back_translated": "back-translated", "noise": "spoiled"}.items():
        if part in parts:
            raise InputError(f"{path} cannot score {made} pairs. Give a Parquet table of ids.")
    read = parts["train"]
    if len(numbers) != read:
        raise InputError(
            f"{path} has {len(numbers):,} scores, but the corpus's training files have {read:,} pairs."
        )
    # Training files are read first, so a pair's id is its place in them.
    return numbers.gather(ids).to_frame("difficulty")


def _numbers(path: Path) -> pl.Series:
    """Reads a number from each line, ignoring blank lines after the last."""
    blocks = []
    other = None  # the first line that is no number
    for block in read_lines(path):
        texts = block["text"].str.strip_chars()
        numbers = texts.cast(pl.Float64, strict=False)
        lines = block.with_columns(texts).filter(numbers.is_null())
        other = other or next(lines.iter_rows(named=True), None)
        if other and (texts.filter(block["line"] >= other["line"]) != "").any():
            raise InputError(
                f"{path}, line {other['line']:,}: '{other['text'][:40]}' is not a number such as 12.5."
            )
        blocks.append(numbers.drop_nulls())
    return pl.concat(blocks)
