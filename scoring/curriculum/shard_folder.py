"""Reads a shard folder, which holds everything that a training run needs."""

import hashlib
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from gradatim.scoring.curriculum import mapped_pairs
from gradatim.scoring.curriculum.sentences import SortedPairs
from gradatim.scoring.errors import InputError
from gradatim.scoring.storage.files import read_json

MANIFEST = "manifest.json"
SUBWORDS = "subwords.model"
TARGET_SUBWORDS = "subwords.target.model"  # absent if the subwords are joint
HELD_OUT = "held-out"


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
        # Before 0.3.0, folders had no list of their files, no digest and no mapped arrays.
        self._is_listed = "bytes" in self.manifest
        for name, size in self.manifest.get("bytes", {}).items():
            found = (path / name).stat().st_size if (path / name).exists() else 0
            if found != size:
                raise _damaged(path / name, f"it has {found:,} of its {size:,} bytes")

    def subword_models(self) -> list[bytes]:
        """The joint model, or the source's and the target's."""
        paths = self.path / SUBWORDS, self.path / TARGET_SUBWORDS
        return [path.read_bytes() for path in paths[: 1 + paths[1].exists()]]

    def pairs(self) -> SortedPairs:
        with ExitStack() as stack:
            files = [stack.enter_context(self._array_file(name)) for name in mapped_pairs.FILES]
            arrays = mapped_pairs.MappedPairs(files, self.subword_models())
            for shard in () if self._is_listed else self._shards:
                arrays.append(_read(shard))
            return arrays.pairs()

    def _array_file(self, name: str) -> IO[bytes]:
        return (self.path / name).open("rb") if self._is_listed else TemporaryFile()

    def held_out(self, part: str) -> HeldOut:
        """`dev` or `test`."""
        table = _read(self.path / HELD_OUT / f"{part}.parquet")
        ranks = table["percentile"].to_numpy() if "percentile" in table.column_names else None
        return HeldOut(table["source"].to_pylist(), table["target"].to_pylist(), ranks)

    def digest(self) -> str:
        """Of everything that a run reads."""
        return str(self.manifest["digest"]) if self._is_listed else digest_of(self.path)


def contents(folder: Path) -> list[Path]:
    """A folder's tables and subword models."""
    return sorted([*folder.rglob("*.parquet"), *folder.glob("*.model")])


def digest_of(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in contents(folder):
        with path.open("rb") as stream:
            digest.update(hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()[:16]


def _read(path: Path) -> pa.Table:
    try:
        return pq.ParquetFile(path).read()
    except (pa.ArrowInvalid, OSError) as error:
        raise _damaged(path, error) from error


def _damaged(path: Path, cause: object) -> InputError:
    return InputError(
        f"{path} is damaged or missing. Copy its shard folder again, or delete the folder to have "
        f"it rebuilt. ({cause})"
    )
