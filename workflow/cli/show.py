"""`gradatim show`: a table as text."""

import io
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import polars as pl
from tabulate import tabulate

from gradatim.scoring.correlation import spearman
from gradatim.scoring.errors import InputError, unknown
from gradatim.scoring.storage.blocks import compacted
from gradatim.scoring.storage.files import BLOCK_ROWS, SIDES
from gradatim.scoring.storage.provenance import check_intact
from gradatim.scoring.storage.tables import read_table, row_count, scan_table
from gradatim.scoring.text.word_counts import count_words
from gradatim.workflow.report.score_summary import QUANTILES, SAMPLE_PAIRS, easy_medium_hard

_NOT_SCORES = {"id", "line", "percentile", "source_score", "target_score"}
SHOWN_CHARACTERS = 200


def show(table: Path, by: str | None, pairs: int) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    print(describe(table, by, max(0, pairs)))


def describe(path: Path, by: str | None, count: int) -> str:
    """Summarises a table. It holds one column at a time, and of its text only a sample."""
    schema = _schema(path)
    length, text = row_count(path), _Text(path, schema)
    numeric = [
        name for name, kind in schema.items() if kind.is_numeric() and name not in ("id", "line")
    ]
    if by is not None and by not in numeric:
        raise InputError(unknown("score", by, numeric))
    sections = [f"{path}: {length:,} rows; columns {', '.join(schema)}"]
    if length and numeric:
        rows = [
            [each.name, each.mean(), *map(each.quantile, QUANTILES.values())]
            for each in (_column(path, name) for name in numeric)
        ]
        sections.append(tabulate(rows, ["", "mean", *QUANTILES], floatfmt=".4g"))
    scores = [name for name in numeric if name not in _NOT_SCORES]
    if scores and length > 1 and _has_ids(schema):
        sections += _correlations(path, length, scores, text)
    reasons = _column(path, "reason") if "reason" in schema else None
    if reasons is not None:
        counts = reasons.value_counts(sort=True).rows()
        sections.append(tabulate(counts, ["reason", "pairs"], intfmt=","))
    if length and text.path:
        orders = [by] if by else scores or [name for name in numeric if name == "percentile"]
        groups = _examples(path, orders, count) if orders else _first(length, reasons, count)
        sections += _shown(groups, text)
    return "\n\n".join(sections)


def _column(path: Path, name: str) -> pl.Series:
    return read_table(path, name).to_series()


def _has_ids(schema: pl.Schema) -> bool:
    return "id" in schema and schema["id"].is_numeric()


def _schema(path: Path) -> pl.Schema:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name one of its Parquet files.")
    if not path.is_file():
        raise InputError(f"there is no file {path}. Build it with: gradatim run {path}")
    check_intact(path)
    try:
        return scan_table(path).collect_schema()
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{path} is not a Parquet table: {error}") from error


class _Text:
    """Finds the text of a table's rows: in the table, or by id in the train.parquet above it."""

    def __init__(self, path: Path, schema: pl.Schema) -> None:
        self.path: Path | None = path
        self._ids = None
        if any(schema.get(side) != pl.String for side in SIDES):
            above = (folder / "train.parquet" for folder in path.resolve().parents[1:3])
            self._ids = _column(path, "id") if _has_ids(schema) else None
            self.path = None if self._ids is None else next(filter(Path.is_file, above), None)

    def of(self, rows: pl.Series, *sides: str) -> pl.DataFrame:
        """These sides of these rows of the table. Only the blocks that hold them are read."""
        assert self.path is not None
        wanted = rows.cast(pl.Int64).to_frame("row")
        if self._ids is not None:
            ids = self._ids.gather(rows).cast(pl.Int64).to_frame("id")
            places = read_table(self.path, "id").with_row_index("row")
            places = places.filter(pl.col("id").is_in(ids["id"].implode())).cast(pl.Int64)
            wanted = ids.join(places, on="id", how="left", maintain_order="left").select("row")
        found = [pl.DataFrame(schema={**dict.fromkeys(sides, pl.String), "row": pl.Int64})]
        for (number,), some in (
            wanted.drop_nulls().unique().group_by(block=pl.col("row") // BLOCK_ROWS)
        ):
            start = number * BLOCK_ROWS
            block = read_table(self.path, *sides, start=start, rows=BLOCK_ROWS)
            found.append(compacted(block[some["row"] - start]).with_columns(some["row"]))
        return wanted.join(pl.concat(found), on="row", how="left", maintain_order="left")


def _correlations(path: Path, length: int, scores: list[str], text: _Text) -> Iterator[str]:
    rows = pl.int_range(0, length, -(-length // SAMPLE_PAIRS), eager=True)
    columns = pl.DataFrame([_column(path, name).gather(rows) for name in scores])
    if text.path:
        sources = text.of(rows, "source")["source"].fill_null("")
        columns = columns.with_columns(count_words(sources).alias("source words"))
    if columns.width > 1:
        found = [[name, *row.values()] for name, row in spearman(columns, scores).items()]
        yield tabulate(found, ["Spearman", *columns.columns], floatfmt=".3f")


def _examples(path: Path, scores: list[str], count: int) -> dict[str, pl.DataFrame]:
    """Returns the `row` and `label` of each example pair, by heading."""
    return {
        f"{name.capitalize()} by {score}": pairs.with_columns(pl.col("label").round(2))
        for score in scores
        for name, pairs in easy_medium_hard(
            _column(path, score).cast(pl.Float64).to_frame("label").with_row_index("row"),
            "label",
            count,
        ).items()
    }


def _first(length: int, reasons: pl.Series | None, count: int) -> dict[str, pl.DataFrame]:
    if reasons is None:
        rows = pl.int_range(min(count, length))
        return {"First pairs": pl.select(row=rows, label=rows)}
    labelled = reasons.to_frame("label").with_row_index("row")
    return {"First pairs": labelled.group_by("label", maintain_order=True).head(count)}


def _shown(groups: dict[str, pl.DataFrame], text: _Text) -> Iterator[str]:
    pairs = text.of(pl.concat(group["row"] for group in groups.values()), *SIDES)
    for heading, group in groups.items():
        yield _pairs(heading, pairs[: len(group)], group["label"])
        pairs = pairs[len(group) :]


def _pairs(heading: str, pairs: pl.DataFrame, labels: pl.Series) -> str:
    lines = [heading]
    for label, source, target in zip(labels, pairs["source"], pairs["target"], strict=True):
        lines += [f"{label!s:>14}  {_printable(source)}", f"{'':14}  {_printable(target)}"]
    return "\n".join(lines)


def _printable(text: str | None) -> str:
    """Shortens a sentence, and replaces the control characters that must not reach the terminal."""
    text = re.sub(r"[\x00-\x1f\x7f-\x9f]", "\ufffd", text or "")
    return text if len(text) <= SHOWN_CHARACTERS else text[:SHOWN_CHARACTERS] + "…"
