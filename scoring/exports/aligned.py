"""Score files whose line n is about line n of one of the user's training files."""

import re
from pathlib import Path

import numpy as np
import polars as pl

from gradatim.scoring.exports.sorted_text import write_tsv
from gradatim.scoring.storage.files import BLOCK_ROWS, atomic_path, read_json
from gradatim.scoring.storage.tables import read_table

NO_PAIR = "no_pair"


def write_aligned_scores(corpus: Path, scores: Path, folder: Path) -> None:
    """Writes each line's difficulty, percentile and status, in a file for each training entry."""
    summary = read_json(corpus / "summary.json")
    pairs, first = _by_id(corpus, scores, summary["read"]), 0
    for number, entry in enumerate(summary["inputs"], 1):
        if entry["part"] != "train":  # training files are read first
            break
        own, first = pairs.slice(first, entry["pairs"]), first + entry["pairs"]
        if not entry["by_line"]:
            own = own.with_columns(line=pl.int_range(1, len(own) + 1))
        name = re.sub(r"[^\w.-]+", "_", re.split("[/:]", entry["origin"])[-1])[-60:]
        with (
            atomic_path(folder / f"{number}-{name}.tsv") as scratch,
            scratch.open("wb") as stream,
        ):
            done = 0
            for block in own.iter_slices(BLOCK_ROWS):
                lines = pl.select(line=pl.int_range(done + 1, block["line"][-1] + 1))
                write_tsv(
                    _spelt(lines.join(block, on="line", how="left", maintain_order="left")), stream
                )
                done = block["line"][-1]


def _by_id(corpus: Path, scores: Path, read: int) -> pl.DataFrame:
    lines, codes = np.empty(read, dtype=np.int64), np.empty(read, dtype=np.uint8)
    statuses: list[str] = []
    for name in ("train", "dev", "test", "rejected"):
        table = read_table(
            corpus / f"{name}.parquet", "id", "line", *["reason"] * (name == "rejected")
        )
        for (status,), some in (
            table.group_by("reason") if "reason" in table else [((name,), table)]
        ):
            ids = some["id"].to_numpy()
            lines[ids], codes[ids] = some["line"].to_numpy(), len(statuses)
            statuses.append(status)
    ids, numbers = read_table(scores, "id").to_series().to_numpy(), {}
    for name in ("difficulty", "percentile"):
        numbers[name] = np.full(read, np.nan)
        numbers[name][ids] = read_table(scores, name).to_series().to_numpy()
    status = pl.Series(statuses, dtype=pl.Enum(statuses)).gather(codes)
    return pl.DataFrame({"line": lines, **numbers, "status": status})


def _spelt(rows: pl.DataFrame) -> pl.DataFrame:
    numbers = pl.col("difficulty", "percentile").fill_nan(None).cast(pl.String).fill_null("nan")
    return rows.select(numbers, pl.col("status").cast(pl.String).fill_null(NO_PAIR))
