"""Writes a crawl's kept rows: each line-based input as it was, and any other as a TSV."""

import io
import json
from collections.abc import Iterator, Mapping
from itertools import chain, compress, repeat
from pathlib import Path, PurePosixPath

import numpy as np
import polars as pl

from gradatim.scoring.corpus.fetch.archives import compressing
from gradatim.scoring.corpus.languages import side_labels
from gradatim.scoring.corpus.other_columns import other_columns
from gradatim.scoring.corpus.readers.entry import on_one_line
from gradatim.scoring.corpus.readers.text import BLOCK_BYTES, TextFile
from gradatim.scoring.corpus.settings import CorpusData
from gradatim.scoring.exports.sorted_text import write_tsv
from gradatim.scoring.storage.files import BLOCK_ROWS, SIDES, atomic_path
from gradatim.scoring.storage.tables import table_blocks


def kept_names(files: list[TextFile], first_input: Path, languages: tuple[str, str]) -> list[str]:
    """The names of the outputs. `files` are the inputs if they are line-based, or else none."""
    if not files:
        return [first_input.name.partition(".")[0] + ".tsv"]
    names = [PurePosixPath(file.source.member or file.source.path.name).name for file in files]
    if len(set(names)) < len(names):
        return [
            f"{label}.{name}" for label, name in zip(side_labels(languages), names, strict=True)
        ]
    return names


def copy_kept_lines(file: TextFile, rows: pl.DataFrame, output: Path) -> None:
    """Copies a file without its rejected rows. `rows` has each row's first `line` and `is_kept`, in order.

    A row runs until the next begins, since a quoted field may span lines. What is above the first stays.
    """
    # Both handlers write back what they could not decode.
    errors = "surrogatepass" if file.encoding.startswith("utf-16") else "surrogateescape"
    with file.source.open() as stream:
        start = io.TextIOWrapper(stream, file.encoding, errors, newline="").read(BLOCK_BYTES)
    ending = "\n" if "\n" in start.rstrip("\r\n") or "\r" not in start.rstrip("\r\n") else "\r"
    with (
        file.source.open() as stream,
        atomic_path(output) as scratch,
        compressing(scratch, output.name) as packed,
        io.TextIOWrapper(packed, file.encoding, errors, newline="") as kept,
    ):
        lines = io.TextIOWrapper(stream, file.encoding, errors, newline=ending)
        kept.writelines(compress(lines, _line_verdicts(rows)))


def _line_verdicts(rows: pl.DataFrame) -> Iterator[bool]:
    spans = np.diff(rows["line"].to_numpy(), prepend=1)
    verdicts = np.concatenate([[True], rows["is_kept"].to_numpy()])
    known = verdicts[:-1].repeat(spans)
    blocks = (
        known[start : start + BLOCK_ROWS].tolist() for start in range(0, len(known), BLOCK_ROWS)
    )
    return chain(chain.from_iterable(blocks), repeat(bool(verdicts[-1])))


def write_kept_tsv(
    corpus: CorpusData, paths: Mapping[str, Path], train: Path, is_kept: pl.Series, output: Path
) -> None:
    """Writes the kept pairs and the input's further columns, under a header."""
    with (
        other_columns(corpus, paths, train.parent) as add_columns,
        atomic_path(output) as scratch,
        scratch.open("wb") as stream,
    ):
        for start, block in table_blocks(train, *SIDES, "origin", "line"):
            kept = block.filter(is_kept[start : start + len(block)])
            rows = add_columns(
                kept.rename(dict(zip(SIDES, side_labels(corpus.languages), strict=True)))
            )
            rows = pl.DataFrame(map(_as_cells, rows.drop("origin", "line")))
            if start == 0:
                write_tsv(on_one_line(pl.Series(rows.columns)).to_frame().transpose(), stream)
            write_tsv(rows, stream)


def _as_cells(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration):
        values = (json.dumps(value, ensure_ascii=False, default=str) for value in column.to_list())
        column = pl.Series(column.name, values, pl.String)
    return on_one_line(column.cast(pl.String))
