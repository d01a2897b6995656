"""Runs a scorer in one job, or as many: one that fits it, one for each shard, and one that gathers.

Both ways take the same steps on the same blocks, and so give the same scores.
"""

import shutil
import time
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from gradatim.scoring.curriculum.ranking import SIDE_SCORES
from gradatim.scoring.scorers.base import Scorer
from gradatim.scoring.scorers.inputs import Pairs, Scored
from gradatim.scoring.storage.files import read_json, write_json
from gradatim.scoring.storage.tables import (
    WHOLE,
    Shard,
    read_table,
    table_blocks,
    write_blocks,
    write_table,
)

_SHARD_SCHEMA = pl.Schema({"column": pl.String, "row": pl.Int64, "score": pl.Float64})
_NOTES = "notes.json"


def score(scorer: Scorer, pairs: Pairs, output: Path) -> None:
    """Writes a table of `id` and `difficulty`, with the scores of any sides."""
    started = time.perf_counter()
    fit(scorer, pairs)
    _write_scores(scorer, pairs.table, scorer.scores(pairs, WHOLE), pairs.notes, started, output)


def score_as_fitted(scorer: Scorer, pairs: Pairs, output: Path) -> None:
    """Does the work of `score` with the fit that is in `pairs.fitted` already."""
    notes = read_json(pairs.fitted / _NOTES)["notes"]
    started = time.perf_counter()
    _write_scores(scorer, pairs.table, scorer.scores(pairs, WHOLE), notes, started, output)


def fit(scorer: Scorer, pairs: Pairs) -> None:
    started = time.perf_counter()
    shutil.rmtree(pairs.fitted, ignore_errors=True)
    pairs.fitted.mkdir(parents=True)
    scorer.fit(pairs)
    write_json(
        pairs.fitted / _NOTES, {"notes": pairs.notes, "seconds": time.perf_counter() - started}
    )


def score_shard(scorer: Scorer, pairs: Pairs, shard: Shard, output: Path) -> None:
    """Writes one job's scores as rows of a column's name, a row number and a score."""
    started = time.perf_counter()

    def blocks() -> Iterator[pl.DataFrame]:
        for rows, scores in scorer.scores(pairs, shard):
            for each in scores:
                block = pl.DataFrame({"row": rows, "score": each.cast(pl.Float64)})
                yield block.with_columns(column=pl.lit(each.name)).select(list(_SHARD_SCHEMA))
        yield pl.DataFrame(
            [("seconds", 0, time.perf_counter() - started)], _SHARD_SCHEMA, orient="row"
        )

    write_blocks(blocks(), output)


def gather(scorer: Scorer, pairs: Pairs, shards: list[Path], output: Path) -> None:
    """Joins the tables of `score_shard` into the one that `score` would have written."""
    fitting = read_json(pairs.fitted / _NOTES)
    seconds = fitting["seconds"] + sum(
        read_table(shard, "score", start=-1).item() for shard in shards
    )
    blocks = (
        Scored(some["row"].to_numpy(), some["score"].to_frame(name))
        for shard in shards
        for _, block in table_blocks(shard)
        for (name,), some in block.filter(pl.col("column") != "seconds").group_by("column")
    )
    _write_scores(
        scorer, pairs.table, blocks, fitting["notes"], time.perf_counter() - seconds, output
    )


def _write_scores(
    scorer: Scorer,
    table: Path,
    blocks: Iterable[Scored],
    notes: Mapping[str, Any],
    started: float,
    output: Path,
) -> None:
    ids, columns = read_table(table, "id"), {}
    for rows, scores in blocks:
        for each in scores:
            if each.name not in columns:
                columns[each.name] = np.full(len(ids), np.nan)
            columns[each.name][rows] = each.to_numpy()
    summed = sum(columns[name] for name in scorer.difficulty_columns())
    difficulty = scorer.in_context(np.asarray(summed))
    sides = {name: columns[name] for name in SIDE_SCORES if name in columns}
    about = {"scorer": {**scorer.model_dump(), **notes}, "seconds": time.perf_counter() - started}
    write_table(ids.with_columns(difficulty=difficulty, **sides), output, about)
