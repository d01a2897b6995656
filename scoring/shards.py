"""Writes a shard folder: the encoded pairs, easiest first, and all else that a trainer needs."""

import shutil
from pathlib import Path

import polars as pl

from scoring.curriculum.shard_folder import HELD_OUT, MANIFEST, SUBWORDS
from scoring.storage import read_json, write_json
from scoring.tables import read_table, write_table

SHARD_PAIRS = 500_000


def write_shards(
    scores: Path, pieces: Path, subwords: Path, summary: Path, dev: Path, test: Path, folder: Path
) -> None:
    # Both tables are in the order of train.parquet.
    pairs = pl.concat(
        [read_table(scores, "id", "percentile"), read_table(pieces, "source_ids", "target_ids")],
        how="horizontal",
    ).sort("percentile")
    shards = []
    for number, shard in enumerate(pairs.iter_slices(SHARD_PAIRS)):
        name = f"{number:05}.parquet"
        write_table(shard, folder / name)
        shards.append(
            {"file": name, "pairs": len(shard), "max_percentile": shard["percentile"][-1]}
        )
    (folder / HELD_OUT).mkdir(exist_ok=True)
    shutil.copyfile(dev, folder / HELD_OUT / "dev.parquet")
    shutil.copyfile(test, folder / HELD_OUT / "test.parquet")
    shutil.copyfile(subwords, folder / SUBWORDS)
    # Last, so that a folder with a manifest is a whole one.
    write_json(
        folder / MANIFEST,
        {"languages": read_json(summary)["languages"], "pairs": len(pairs), "shards": shards},
    )
