"""`file`: scores made elsewhere."""

import shutil
from pathlib import Path

import polars as pl

from gradatim.scoring.corpus.readers.text import read_lines
from gradatim.scoring.errors import InputError
from gradatim.scoring.scorers.settings import File
from gradatim.scoring.storage.files import read_json, written_aside
from gradatim.scoring.storage.tables import read_table, write_table


def score(table: Path, output: Path, settings: File) -> None:
    (path,) = settings.files()
    if path.suffix.lower() == ".parquet":  # ranking checks it, as it does any rule's table
        with written_aside(output) as scratch:
            shutil.copyfile(path, scratch)
        return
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
    scores = read_table(table, "id").with_columns(difficulty=pl.lit(numbers).gather("id"))
    write_table(scores, output, {"scorer": settings.model_dump()})


def _numbers(path: Path) -> pl.Series:
    """Blank lines after the last are not scores."""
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
