"""Reads a shard folder, which holds everything that a training run needs."""

import hashlib
import json
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from gradatim.scoring.curriculum import mapped_pairs
from gradatim.scoring.curriculum.sentences import SortedPairs
from gradatim.scoring.curriculum.vocabulary import Vocabulary
from gradatim.scoring.errors import InputError
from gradatim.scoring.storage.files import read_json

MANIFEST = "manifest.json"
SUBWORDS = "subwords.model"
TARGET_SUBWORDS = "subwords.target.model"  # absent if the subwords are joint
HELD_OUT = "held-out"
# A column of lists, which a dev or test table has only if some source has several references.
OTHER_REFERENCES = "other_references"


@dataclass(frozen=True)
class HeldOut:
    sources: list[str]
    references: list[str]
    percentiles: NDArray[np.float64] | None  # estimates of where the pairs would rank in train
    # Each source's references after the first, or nothing if no source has any.
    other_references: Sequence[Sequence[str]] = ()


class ShardFolder:
    def __init__(self, path: Path) -> None:
        if not (path / MANIFEST).is_file():
            raise InputError(f"{path} is not a shard folder: it has no {MANIFEST}.")
        self.path = path
        self.manifest = read_json(path / MANIFEST)
        self.target_language: str = self.manifest["languages"][1]
        self._shards: list[Path] = [path / shard["file"] for shard in self.manifest["shards"]]
        # Format 1 includes folders with no checksums, and with no list of files or mapped arrays.
        self._unchecked: dict[str, int] = dict(self.manifest.get("crc32", {}))
        self._is_listed = "bytes" in self.manifest
        for name, size in self.manifest.get("bytes", {}).items():
            found = (path / name).stat().st_size if (path / name).exists() else 0
            if found != size:
                raise _damaged(path / name, f"it has {found:,} of its {size:,} bytes")

    def subword_models(self) -> list[bytes]:
        """The joint model, or the source's and the target's."""
        names = SUBWORDS, TARGET_SUBWORDS
        return [
            self._checked(name).read_bytes()
            for name in names[: 1 + (self.path / names[1]).exists()]
        ]

    def pairs(self) -> SortedPairs:
        with self._arrays() as arrays:
            return arrays.pairs()

    @contextmanager
    def _arrays(self) -> Iterator[mapped_pairs.MappedPairs]:
        with ExitStack() as stack:
            files = [stack.enter_context(self._array_file(name)) for name in mapped_pairs.FILES]
            arrays = mapped_pairs.MappedPairs(files, self.subword_models())
            for shard in () if self._is_listed else self._shards:
                arrays.append(_read(shard))
            yield arrays

    def _array_file(self, name: str) -> IO[bytes]:
        return self._checked(name).open("rb") if self._is_listed else TemporaryFile()

    def held_out(self, part: str) -> HeldOut:
        """The `dev` or the `test` set."""
        table = _read(self._checked(f"{HELD_OUT}/{part}.parquet"))
        ranks = table["percentile"].to_numpy() if "percentile" in table.column_names else None
        others = (
            table[OTHER_REFERENCES].to_pylist() if OTHER_REFERENCES in table.column_names else ()
        )
        return HeldOut(table["source"].to_pylist(), table["target"].to_pylist(), ranks, others)

    def digest(self) -> str:
        """A digest of all that a run reads. It is of the values, so rewriting the files keeps it."""
        if "content_digest" in self.manifest:
            return str(self.manifest["content_digest"])
        digest = hashlib.sha256(repr(self.shared_digests()).encode())
        with self._arrays() as arrays:
            for offsets, pieces in arrays.in_blocks():
                for block in chain(offsets, pieces):
                    digest.update(block.data)
        return digest.hexdigest()[:16]

    def shared_digests(self) -> dict[str, str]:
        """Digests of what all of a corpus's shard folders have in common, whatever their order."""
        held_out = [self.held_out(part) for part in ("dev", "test")]
        vocabularies = map(Vocabulary, self.subword_models())
        with self._arrays() as arrays:
            # Totals do not depend on the pairs' order.
            totals = [
                [sum(map(len, offsets)) - 1, sum(int(each.sum(dtype=np.int64)) for each in pieces)]
                for offsets, pieces in arrays.in_blocks()
            ]
        values = {
            "subwords": [each.spell(range(each.size)) for each in vocabularies],
            "held_out": [
                self.target_language,
                *([each.sources, each.references, *each.other_references] for each in held_out),
            ],
            "train": totals,
        }
        return {
            name: hashlib.sha256(json.dumps(each).encode()).hexdigest()[:16]
            for name, each in values.items()
        }

    def _checked(self, name: str) -> Path:
        """A file's path, once its checksum has been compared with the manifest's."""
        expected = self._unchecked.pop(name, None)
        if expected is not None and checksum(self.path / name) != expected:
            raise _damaged(self.path / name, "its checksum is not the manifest's")
        return self.path / name


def checksum(path: Path) -> int:
    """The file's CRC-32, which is fast and which a bare GPU host has."""
    found = 0
    with path.open("rb") as stream:
        while block := stream.read(mapped_pairs.BLOCK_BYTES):
            found = zlib.crc32(block, found)
    return found


def _read(path: Path) -> pa.Table:
    try:
        return pq.ParquetFile(path, page_checksum_verification=True).read()
    except (pa.ArrowInvalid, OSError) as error:
        raise _damaged(path, error) from error


def _damaged(path: Path, cause: object) -> InputError:
    return InputError(
        f"{path} is damaged or missing. Copy its shard folder again, or delete the folder to have "
        f"it rebuilt. ({cause})"
    )
