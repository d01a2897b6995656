"""Writes a shard folder: the encoded pairs, easiest first, and all else that a trainer needs."""

import shutil
from pathlib import Path

import polars as pl

from scoring.corpus.subwords import Encoder
from scoring.curriculum.shard_folder import HELD_OUT, MANIFEST, SUBWORDS, TARGET_SUBWORDS
from scoring.held_out_ranks import RankModel
from scoring.storage import read_json, write_json
from scoring.tables import read_table, write_table

SHARD_PAIRS = 500_000


def write_shards(
    scores: Path,
    pieces: Path,
    subwords: list[Path],
    summary: Path,
    dev: Path,
    test: Path,
    folder: Path,
) -> None:
    """`subwords` is the joint model, or the source's and the target's."""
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
    encoder = Encoder(subwords, threads=1)
    ranks = RankModel(pairs, encoder.vocabulary)
    for part, path in {"dev": dev, "test": test}.items():
        table = read_table(path)
        percentiles = pl.Series("percentile", ranks.percentiles(encoder.encode(table)))
        write_table(table.with_columns(percentiles), folder / HELD_OUT / f"{part}.parquet")
    for model, name in zip(subwords, (SUBWORDS, TARGET_SUBWORDS), strict=False):
        shutil.copyfile(model, folder / name)
    # Last, so that a folder with a manifest is a whole one.
    write_json(
        folder / MANIFEST,
        {
            "languages": read_json(summary)["languages"],
            "pairs": len(pairs),
            "shards": shards,
            "held_out_spearman": ranks.spearman,
        },
    )
