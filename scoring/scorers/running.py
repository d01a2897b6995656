"""Runs a scorer in one job, or as many: one that fits it, one for each shard, and one that gathers.

Both ways take the same steps on the same blocks, and so give the same scores.
"""

import shutil
from collections.abc import Iterable, Iterator, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from gradatim.scoring.scorers.settings import Scorer, SidedScorer
from gradatim.scoring.scorers.sides import SideScorer, Text
from gradatim.scoring.storage.files import SIDES, parts_folder, read_json, write_json
from gradatim.scoring.storage.tables import (
    WHOLE,
    Shard,
    read_table,
    table_blocks,
    write_blocks,
    write_table,
)
from gradatim.workflow.commands import scorer_module

_SHARD_SCHEMA = pl.Schema({"side": pl.String, "row": pl.Int64, "score": pl.Float64})
_FOUND = "found.json"


def score(
    table: Path,
    output: Path,
    settings: Scorer,
    fitted: Path | None = None,
    shards: list[Path] | None = None,
) -> None:
    """Given the folder of `fit` and the tables of `score_shard`, it only gathers."""
    if not isinstance(settings, SidedScorer):
        import_module(scorer_module(settings.kind)).score(table, output, settings)
        return
    if fitted and shards:
        found = read_json(fitted / _FOUND)["found"]
        blocks: Iterable[pl.DataFrame] = (
            block for shard in shards for _, block in table_blocks(shard)
        )
    else:
        scorer, fitted = _scorer(settings, output), parts_folder(output) / "fitted"
        _fit(scorer, table, fitted)
        found, blocks = scorer.found, _scores(scorer, table, fitted, WHOLE)
    _gather(blocks, table, output, settings, found)
    shutil.rmtree(parts_folder(output), ignore_errors=True)


def fit(table: Path, output: Path, settings: Scorer, fitted: Path) -> None:
    """Here and below, `output` is the table that the last job will write."""
    scorer = _scorer(settings, output)
    _fit(scorer, table, fitted)
    write_json(fitted / _FOUND, {"found": scorer.found})


def score_shard(
    table: Path, output: Path, settings: Scorer, fitted: Path, number: int, count: int, shard: Path
) -> None:
    """`number` is from 1."""
    blocks = _scores(_scorer(settings, output), table, fitted, Shard(number - 1, count))
    write_blocks(blocks, shard)


def _scorer(settings: Scorer, output: Path) -> SideScorer[Any]:
    module = import_module(scorer_module(settings.kind))
    scorer: SideScorer[Any] = module.Scorer(settings, parts_folder(output))
    return scorer


def _texts(scorer: SideScorer[Any], table: Path, fitted: Path) -> list[Text]:
    suffix = "_ids" if scorer.settings.reads_pieces() else ""
    sides = SIDES if scorer.is_cheap else scorer.settings.counted_sides()
    return [Text(table, side, side + suffix, fitted / side) for side in sides]


def _fit(scorer: SideScorer[Any], table: Path, fitted: Path) -> None:
    shutil.rmtree(fitted, ignore_errors=True)
    for text in _texts(scorer, table, fitted):
        text.fitted.mkdir(parents=True)
        scorer.fit(text)


def _scores(
    scorer: SideScorer[Any], table: Path, fitted: Path, shard: Shard
) -> Iterator[pl.DataFrame]:
    yield pl.DataFrame(schema=_SHARD_SCHEMA)  # a shard of a small corpus may have nothing else
    for text in _texts(scorer, table, fitted):
        for rows, scores in scorer.scores(text, shard):
            block = pl.DataFrame({"row": rows, "score": scores.cast(pl.Float64)})
            yield block.with_columns(side=pl.lit(text.side)).select(list(_SHARD_SCHEMA))


def _gather(
    blocks: Iterable[pl.DataFrame],
    table: Path,
    output: Path,
    settings: SidedScorer,
    found: Mapping[str, Any],
) -> None:
    ids = read_table(table, "id")
    scores = {}
    for block in blocks:
        for (side,), some in block.group_by("side"):
            if side not in scores:
                scores[side] = np.full(len(ids), np.nan)
            scores[side][some["row"].to_numpy()] = some["score"].to_numpy()
    columns = {f"{side}_score": scores[side] for side in SIDES if side in scores}
    difficulty = sum(scores[side] for side in settings.counted_sides())
    about = {"scorer": {**settings.model_dump(), **found}}
    write_table(ids.with_columns(difficulty=difficulty, **columns), output, about)
