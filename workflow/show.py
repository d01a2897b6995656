"""`gradatim show`: a table as text."""

import re
from collections.abc import Iterator
from pathlib import Path

import polars as pl
from tabulate import tabulate

from scoring.correlation import spearman
from scoring.errors import InputError, unknown
from scoring.tables import SIDES, read_table
from scoring.word_counts import count_words
from workflow.examples import easy_medium_hard

_NOT_SCORES = {"id", "line", "percentile", "source_score", "target_score"}
_QUANTILES = {"min": 0.0, "10%": 0.1, "median": 0.5, "90%": 0.9, "max": 1.0}
SHOWN_CHARACTERS = 200


def describe(path: Path, by: str | None, count: int) -> str:
    table = _with_text(_load(path), path)
    numeric = [
        name
        for name, kind in table.schema.items()
        if kind.is_numeric() and name not in ("id", "line")
    ]
    if by is not None and by not in numeric:
        raise InputError(unknown("score", by, numeric))
    sections = [f"{path}: {len(table):,} rows; columns {', '.join(table.columns)}"]
    if len(table) and numeric:
        rows = [
            [name, table[name].mean(), *map(table[name].quantile, _QUANTILES.values())]
            for name in numeric
        ]
        sections.append(tabulate(rows, ["", "mean", *_QUANTILES], floatfmt=".4g"))
    scores = [name for name in numeric if name not in _NOT_SCORES]
    if scores and len(table) > 1 and "id" in table:
        sections += _correlations(table, scores)
    if "reason" in table:
        sections.append(
            tabulate(
                table["reason"].value_counts(sort=True).rows(), ["reason", "pairs"], intfmt=","
            )
        )
    if len(table) and all(side in table for side in SIDES):
        ranked = [name for name in numeric if name == "percentile"]
        sections += _examples(table, [by] if by else scores or ranked, count)
    return "\n\n".join(sections)


def _load(path: Path) -> pl.DataFrame:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name one of its Parquet files.")
    if not path.is_file():
        raise InputError(f"there is no file {path}. Build it with: gradatim run -j8 {path}")
    try:
        return read_table(path)
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{path} is not a Parquet table: {error}") from error


def _with_text(table: pl.DataFrame, path: Path) -> pl.DataFrame:
    """Scores and shards hold ids; their text is in the corpus's train.parquet, a folder or two up."""
    train = next(
        filter(Path.is_file, (folder / "train.parquet" for folder in path.resolve().parents[1:3])),
        None,
    )
    if train is None or "id" not in table or "source" in table:
        return table
    return table.join(read_table(train, "id", *SIDES), on="id", how="left", maintain_order="left")


def _correlations(table: pl.DataFrame, scores: list[str]) -> Iterator[str]:
    columns = table.select(scores)
    if table.schema.get("source") == pl.String:
        columns = columns.with_columns(
            count_words(table["source"].fill_null("")).alias("source words")
        )
    if columns.width > 1:
        rows = [[name, *row.values()] for name, row in spearman(columns, scores).items()]
        yield tabulate(rows, ["Spearman", *columns.columns], floatfmt=".3f")


def _examples(table: pl.DataFrame, scores: list[str], count: int) -> Iterator[str]:
    for score in scores:
        for name, pairs in easy_medium_hard(table, score, count).items():
            yield _pairs(
                f"{name.capitalize()} by {score}", pairs, pairs[score].cast(pl.Float64).round(2)
            )
    if not scores:
        first = (
            table.group_by("reason", maintain_order=True).head(count)
            if "reason" in table
            else table.head(count)
        )
        yield _pairs(
            "First pairs",
            first,
            first["reason"] if "reason" in first else pl.Series(range(len(first))),
        )


def _pairs(heading: str, pairs: pl.DataFrame, labels: pl.Series) -> str:
    lines = [heading]
    for label, source, target in zip(labels, pairs["source"], pairs["target"], strict=True):
        lines += [f"{label!s:>14}  {_printable(source)}", f"{'':14}  {_printable(target)}"]
    return "\n".join(lines)


def _printable(text: str | None) -> str:
    """Control characters in a sentence must not reach the terminal."""
    text = re.sub(r"[\x00-\x1f\x7f-\x9f]", "\ufffd", text or "")
    return text if len(text) <= SHOWN_CHARACTERS else text[:SHOWN_CHARACTERS] + "…"
