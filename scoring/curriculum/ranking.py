"""Turns any scorer's raw scores into percentiles."""

import math
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gradatim.scoring.errors import InputError
from gradatim.scoring.storage.files import BLOCK_ROWS, SIDES
from gradatim.scoring.storage.hashing import table_hashes
from gradatim.scoring.storage.tables import (
    read_table,
    scan_table,
    stored_metadata,
    write_blocks,
)

SIDE_SCORES = tuple(f"{side}_score" for side in SIDES)
# A sort by two columns needs several copies of them, so a large corpus is sorted a band at a time.
BAND_PAIRS = 3_000_000
_EDGE_SAMPLE = 10_000


def rank_scores(train: Path, raw: Path, output: Path) -> None:
    """Adds `percentile`, which is rank / N, and puts the rows in the order of train.parquet."""
    places = ranks(train, raw)
    # Read again, so that the sides' scores are not in memory during the sort.
    scores = checked_scores(raw, read_table(train, "id").to_series())

    def with_percentiles(start: int) -> pl.DataFrame:
        rows = slice(start, start + BLOCK_ROWS)
        # NumPy divides exactly; Polars multiplies by 1 / N, and the last rank could miss 1.
        percentile = pl.Series("percentile", (places[rows] + 1) / len(places))
        return scores[rows].insert_column(2, percentile)

    blocks = map(with_percentiles, range(0, len(places), BLOCK_ROWS))
    write_blocks(blocks, output, {"scorer": stored_metadata(raw).get("scorer")})


def ranks(train: Path, raw: Path) -> NDArray[np.uint32]:
    """Returns each training pair's rank from 0, easiest first."""
    keys = checked_scores(raw, read_table(train, "id").to_series(), sides=()).select("difficulty")
    keys = keys.with_columns(ties=table_hashes(train, "ties", 0))
    places, placed = np.empty(len(keys), dtype=np.uint32), 0
    for low, high in pairwise(_band_edges(keys["difficulty"])):
        in_band = keys["difficulty"].is_between(low, high, closed="left")
        order = keys.filter(in_band).select(pl.arg_sort_by(keys.columns, maintain_order=True))
        rows = in_band.arg_true().gather(order.to_series()).to_numpy()
        places[rows] = np.arange(placed, placed + len(rows), dtype=np.uint32)
        placed += len(rows)
    return places


def _band_edges(difficulty: pl.Series) -> list[float]:
    """Cuts the scores' range into bands that hold about `BAND_PAIRS` each, or fewer."""
    bands = len(difficulty) // BAND_PAIRS + 1
    sample = difficulty.gather_every(len(difficulty) // _EDGE_SAMPLE + 1).sort()
    inner = (sample[len(sample) * band // bands] for band in range(1, bands))
    return [-math.inf, *inner, math.inf]


def stored_places(scores: Path) -> NDArray[np.uint32]:
    percentiles = read_table(scores, "percentile").to_series().to_numpy()
    return np.array(np.rint(percentiles * len(percentiles)) - 1, dtype=np.uint32)


def checked_scores(raw: Path, ids: pl.Series, sides: tuple[str, ...] = SIDE_SCORES) -> pl.DataFrame:
    """The scores in the order of `ids`. A user's rule may have written them, so nothing is assumed."""
    try:
        present = [name for name in sides if name in scan_table(raw).collect_schema()]
        numbers = pl.col("difficulty", *present).cast(pl.Float64)
        scores = scan_table(raw).select(pl.col("id").cast(pl.Int64), numbers).collect()
    except pl.exceptions.PolarsError as error:
        cause = str(error).partition("\n")[0]
        raise InputError(
            f"{raw} must be a Parquet table with the numbers `id` and `difficulty`: {cause}"
        ) from error
    faults = {
        "have no finite difficulty": scores["id"].filter(
            ~scores["difficulty"].is_finite().fill_null(False)
        )
    }
    in_order = scores["id"].equals(ids)
    if not in_order:
        faults |= {
            "are repeated": scores["id"]
            .filter(scores["id"].is_duplicated())
            .unique(maintain_order=True),
            "are not in train.parquet": scores["id"].filter(
                ~scores["id"].is_in(ids.implode()).fill_null(False)
            ),
            "are missing": ids.filter(~ids.is_in(scores["id"].implode())),
        }
    for fault, found in faults.items():
        if len(found):
            raise InputError(
                f"{raw}: {len(found):,} ids {fault}, such as {found.head(5).to_list()}."
            )
    return scores if in_order else ids.to_frame().join(scores, on="id", maintain_order="left")
