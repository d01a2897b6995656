"""Writes a shard folder: the encoded pairs, easiest first, and all else that a trainer needs."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import polars as pl

from gradatim.scoring.corpus.encode import Encoder
from gradatim.scoring.curriculum import mapped_pairs
from gradatim.scoring.curriculum.held_out_ranks import SAMPLE_PAIRS, RankModel
from gradatim.scoring.curriculum.ranking import stored_places
from gradatim.scoring.curriculum.shard_folder import (
    HELD_OUT,
    MANIFEST,
    SUBWORDS,
    TARGET_SUBWORDS,
    ShardFolder,
    checksum,
)
from gradatim.scoring.storage.blocks import map_in_threads
from gradatim.scoring.storage.external_sort import SORTING_THREADS, external_sort
from gradatim.scoring.storage.files import read_json, write_json
from gradatim.scoring.storage.provenance import files_in
from gradatim.scoring.storage.tables import read_table, row_count, table_blocks, write_table

SHARD_PAIRS = 500_000
_PIECES = pl.col("source_ids", "target_ids")


def write_shards(
    scores: Path,
    pieces: Path,
    subwords: list[Path],
    summary: Path,
    dev: Path,
    test: Path,
    folder: Path,
) -> None:
    """Writes the folder. `subwords` is the joint model, or the source's and the target's."""
    encoder, pairs = Encoder(subwords), row_count(scores)
    shards: list[dict[str, object]] = []
    samples, stride = [], -(-pairs // SAMPLE_PAIRS)

    def write(numbered: tuple[int, pl.DataFrame]) -> tuple[str, pl.DataFrame]:
        number, shard = numbered
        ranks = number * SHARD_PAIRS + np.arange(1, len(shard) + 1)
        shard = shard.select("id", pl.Series("percentile", ranks / pairs), _PIECES)
        name = f"{number:05}.parquet"
        write_table(shard.with_columns(_PIECES.cast(pl.List(pl.Int32))), folder / name)
        return name, shard

    with ExitStack() as stack:
        (folder / mapped_pairs.FILES[0]).parent.mkdir(parents=True, exist_ok=True)
        files = [stack.enter_context((folder / name).open("wb")) for name in mapped_pairs.FILES]
        arrays = mapped_pairs.MappedPairs(files, [model.read_bytes() for model in subwords])
        in_order = _easiest_first(scores, pieces, encoder.vocabulary, folder)
        for name, shard in map_in_threads(write, enumerate(in_order), SORTING_THREADS):
            arrays.append(shard.to_arrow())
            samples.append(shard.gather_every(stride, -len(shards) * SHARD_PAIRS % stride))
            last = shard["percentile"][-1]
            shards.append({"file": name, "pairs": len(shard), "max_percentile": last})

    ranks = RankModel(pl.concat(samples), encoder.vocabulary)
    for part, path in {"dev": dev, "test": test}.items():
        table = read_table(path)
        percentiles = pl.Series("percentile", ranks.percentiles(encoder.encode(table)))
        write_table(table.with_columns(percentiles), folder / HELD_OUT / f"{part}.parquet")
    for model, name in zip(subwords, (SUBWORDS, TARGET_SUBWORDS), strict=False):
        shutil.copyfile(model, folder / name)
    listed = {
        str(path.relative_to(folder)): path for path in files_in([folder]) if path.name != MANIFEST
    }
    manifest = {
        "languages": read_json(summary)["languages"],
        "pairs": pairs,
        "shards": shards,
        "held_out_spearman": ranks.spearman,
        "bytes": {name: path.stat().st_size for name, path in listed.items()},
    }
    # Last, so that a folder with a manifest is a whole one.
    write_json(folder / MANIFEST, manifest)
    manifest["content_digest"] = ShardFolder(folder).digest()
    manifest["crc32"] = {name: checksum(path) for name, path in listed.items()}
    write_json(folder / MANIFEST, manifest)


def _easiest_first(
    scores: Path, pieces: Path, vocabulary: int, folder: Path
) -> Iterator[pl.DataFrame]:
    narrow = pl.List(pl.UInt16 if vocabulary <= 1 << 16 else pl.Int32)
    # Both tables are in the order of train.parquet.
    blocks = (block.with_columns(_PIECES.cast(narrow)) for _, block in table_blocks(pieces))
    return external_sort(blocks, stored_places(scores), SHARD_PAIRS, folder)
