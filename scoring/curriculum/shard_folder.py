"""Reads a shard folder, which holds everything that a training run needs."""

import hashlib
from collections.abc import Sequence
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
TARGET_SUBWORDS = "subwords.target.model"  # absent if the subwords are joint
HELD_OUT = "held-out"

PAD, UNK, BOS, EOS = range(4)
# No other source holds BOS, so it can mark a back-translated one.
SYNTHETIC_TAG = BOS


def positions_within(lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    """0, 1, 2... for each of these runs, end to end."""
    return np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)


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

    @classmethod
    def from_lists(cls, sentences: Sequence[Sequence[int]]) -> "Sentences":
        lengths = np.array([len(pieces) for pieces in sentences], dtype=np.int64)
        pieces = np.array([piece for pieces in sentences for piece in pieces], dtype=np.int32)
        return cls(pieces, np.cumsum(lengths) - lengths, lengths)

    def __len__(self) -> int:
        return len(self.lengths)

    def flat(self) -> NDArray[np.int32]:
        """Just these sentences' pieces, end to end."""
        places = np.repeat(self.starts, self.lengths) + positions_within(self.lengths)
        pieces: NDArray[np.int32] = self.pieces[places]
        return pieces

    def select(self, rows: NDArray[np.int64]) -> "Sentences":
        return Sentences(self.pieces, self.starts[rows], self.lengths[rows])

    def cut(self, longest: int) -> "Sentences":
        return Sentences(self.pieces, self.starts, np.minimum(self.lengths, longest))


@dataclass(frozen=True)
class SortedPairs:
    percentiles: NDArray[np.float64]
    sources: Sentences
    targets: Sentences

    def cut(self, longest: int) -> "SortedPairs":
        return SortedPairs(self.percentiles, self.sources.cut(longest), self.targets.cut(longest))

    def target_tokens(self) -> NDArray[np.int64]:
        return self.targets.lengths + 1  # EOS is a target token too


@dataclass(frozen=True)
class HeldOut:
    sources: list[str]
    references: list[str]
    percentiles: NDArray[np.float64] | None  # estimates of where the pairs would rank in train


class ShardFolder:
    def __init__(self, path: Path) -> None:
        if not (path / MANIFEST).is_file():
            raise InputError(f"{path} is not a shard folder: it has no {MANIFEST}.")
        self.path = path
        self.manifest = read_json(path / MANIFEST)
        self.target_language: str = self.manifest["languages"][1]
        self._shards: list[Path] = [path / shard["file"] for shard in self.manifest["shards"]]

    def subword_models(self) -> list[bytes]:
        """The joint model, or the source's and the target's."""
        paths = self.path / SUBWORDS, self.path / TARGET_SUBWORDS
        return [path.read_bytes() for path in paths[: 1 + paths[1].exists()]]

    def pairs(self) -> SortedPairs:
        table = pa.concat_tables(map(_read, self._shards))
        return SortedPairs(
            table["percentile"].to_numpy(),
            Sentences.from_arrow(table["source_ids"]),
            Sentences.from_arrow(table["target_ids"]),
        )

    def held_out(self, part: str) -> HeldOut:
        """`dev` or `test`."""
        table = _read(self.path / HELD_OUT / f"{part}.parquet")
        ranks = table["percentile"].to_numpy() if "percentile" in table.column_names else None
        return HeldOut(table["source"].to_pylist(), table["target"].to_pylist(), ranks)

    def digest(self) -> str:
        """Of everything that a run reads."""
        digest = hashlib.sha256(b"".join(self.subword_models()))
        for path in (*self._shards, *sorted((self.path / HELD_OUT).glob("*.parquet"))):
            with path.open("rb") as stream:
                digest.update(hashlib.file_digest(stream, "sha256").digest())
        return digest.hexdigest()[:16]


def _read(path: Path) -> pa.Table:
    try:
        return pq.ParquetFile(path).read()
    except (pa.ArrowInvalid, OSError) as error:
        raise InputError(
            f"{path} is damaged or missing. Copy its shard folder again, or delete the folder to have "
            f"it rebuilt. ({error})"
        ) from error
