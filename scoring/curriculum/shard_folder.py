"""Reads a shard folder, which holds everything that a training run needs."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from scoring.errors import InputError
from scoring.storage import read_json

MANIFEST = "manifest.json"
SUBWORDS = "subwords.model"
HELD_OUT = "held-out"

PAD, UNK, BOS, EOS = range(4)


@dataclass(frozen=True)
class Sentences:
    """Piece ids end to end: sentence i is `pieces[starts[i] : starts[i] + lengths[i]]`."""

    pieces: NDArray[np.int32]
    starts: NDArray[np.int64]
    lengths: NDArray[np.int64]

    @classmethod
    def from_arrow(cls, column: pa.ChunkedArray) -> "Sentences":
        lists = column.cast(pa.large_list(pa.int32())).combine_chunks()
        offsets = lists.offsets.to_numpy()
        return cls(lists.values.to_numpy(), offsets[:-1], np.diff(offsets))

    def select(self, rows: NDArray[np.int64]) -> "Sentences":
        return Sentences(self.pieces, self.starts[rows], self.lengths[rows])

    def cut(self, longest: int) -> "Sentences":
        return Sentences(self.pieces, self.starts, np.minimum(self.lengths, longest))


@dataclass(frozen=True)
class SortedPairs:
    percentiles: NDArray[np.float64]
    sources: Sentences
    targets: Sentences


class ShardFolder:
    def __init__(self, path: Path) -> None:
        if not (path / MANIFEST).is_file():
            raise InputError(f"{path} is not a shard folder: it has no {MANIFEST}.")
        self.path = path
        self.manifest = read_json(path / MANIFEST)
        self.target_language: str = self.manifest["languages"][1]

    def subword_model(self) -> bytes:
        return (self.path / SUBWORDS).read_bytes()

    def pairs(self) -> SortedPairs:
        table = pa.concat_tables(
            pq.ParquetFile(self.path / shard["file"]).read() for shard in self.manifest["shards"]
        )
        return SortedPairs(
            table["percentile"].to_numpy(),
            Sentences.from_arrow(table["source_ids"]),
            Sentences.from_arrow(table["target_ids"]),
        )

    def held_out(self, part: str) -> tuple[list[str], list[str]]:
        """The sources and references of `dev` or `test`."""
        table = pq.ParquetFile(self.path / HELD_OUT / f"{part}.parquet").read()
        return table["source"].to_pylist(), table["target"].to_pylist()
