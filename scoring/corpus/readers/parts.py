"""Reads all of a corpus's entries. In dev and test, a source that is given again brings another reference."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import polars as pl

from gradatim.scoring.corpus.readers.entry import Reading, read_entry
from gradatim.scoring.corpus.readers.references import JOINT, with_targets_of_all
from gradatim.scoring.corpus.settings import CorpusData, Entry
from gradatim.scoring.storage.files import BLOCK_ROWS, SIDES
from gradatim.scoring.text.words import sentence_keys


def read_parts(corpus: CorpusData, paths: Mapping[str, Path]) -> Iterator[tuple[str, Reading]]:
    for entry in corpus.train:
        yield "train", read_entry(entry, corpus.languages, paths)
    for part in ("dev", "test"):
        yield from ((part, reading) for reading in read_held_out(corpus, paths, part))


def read_held_out(corpus: CorpusData, paths: Mapping[str, Path], part: str) -> Iterator[Reading]:
    def read(entry: Entry) -> Reading:
        return read_entry(entry, corpus.languages, paths, part)

    keys = [(entry, _keys(read(entry))) for entry in getattr(corpus, part)]
    while keys:
        own = keys[0][1]
        group = [entry for entry, other in keys if other["source"].equals(own["source"])]
        keys = [each for each in keys if each[0] not in group]
        reading, *others = map(read, group)
        if others:
            blocks = with_targets_of_all(each.blocks for each in (reading, *others))
            reading = replace(reading, blocks=blocks)
        if _has_a_row_a_reference(own):
            reading = replace(reading, blocks=_one_row_a_source(reading.blocks), is_by_line=False)
        yield reading


def _keys(reading: Reading) -> pl.DataFrame:
    return pl.concat(
        pl.DataFrame({side: sentence_keys(block[side]) for side in SIDES})
        for block in reading.blocks
    )


def _has_a_row_a_reference(keys: pl.DataFrame) -> bool:
    """Whether every source is repeated, and most have several targets. Chance repeats only a few."""
    sources = keys.group_by("source").agg(rows=pl.len(), targets=pl.n_unique("target"))
    is_repeated = (pl.min("rows") > 1) & ((pl.col("targets") > 1).mean() > 0.5)
    return bool(sources.select(is_repeated).item())


def _one_row_a_source(blocks: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Joins each source's targets. The set is held whole, as it is when a model is scored on it."""
    rows = pl.concat(blocks)
    joined = rows.group_by(sentence_keys(rows["source"]).alias("key"), maintain_order=True).agg(
        pl.first("line", "source", "origin"),
        pl.col("target").str.join(JOINT),
        pl.col("reason").drop_nulls().first(),
    )
    return joined.select(rows.columns).iter_slices(BLOCK_ROWS)
