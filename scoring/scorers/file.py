"""`file`: scores made elsewhere."""

import shutil
from pathlib import Path

import polars as pl

from scoring.corpus.readers.text import read_lines
from scoring.errors import InputError
from scoring.scorers.settings import File
from scoring.storage import read_json, written_aside
from scoring.tables import read_table, write_table


def score(table: Path, output: Path, settings: File) -> None:
    (path,) = settings.files()
    if path.suffix.lower() == ".parquet":  # ranking checks it, as it does any rule's table
        with written_aside(output) as scratch:
            shutil.copyfile(path, scratch)
        return
    numbers = _numbers(path)
    parts = read_json(table.with_name("summary.json"))["read_by_part"]
    if "back_translated" in parts:
        raise InputError(f"{path} cannot score back-translated pairs. Give a Parquet table of ids.")
    read = parts["train"]
    if len(numbers) != read:
        raise InputError(
            f"{path} has {len(numbers):,} scores, but the corpus's training files have {read:,} pairs."
        )
    # Training files are read first, so a pair's id is its place in them.
    scores = read_table(table, "id").with_columns(difficulty=pl.lit(numbers).gather("id"))
    write_table(scores, output, {"scorer": settings.model_dump()})


def _numbers(path: Path) -> pl.Series:
    lines = read_lines(path).with_columns(pl.col("text").str.strip_chars())
    up_to_last_filled = (pl.col("text") != "").cum_sum(reverse=True) > 0
    lines = lines.filter(up_to_last_filled)
    numbers = lines["text"].cast(pl.Float64, strict=False)
    for text, line in lines.filter(numbers.is_null()).select("text", "line").head(1).rows():
        raise InputError(f"{path}, line {line:,}: '{text[:40]}' is not a number such as 12.5.")
    return numbers
