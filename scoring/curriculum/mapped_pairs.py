"""Stores the shards' subword ids as plain arrays, which unlike Parquet can be memory-mapped."""

import mmap
import os
from collections.abc import Iterator, Sequence
from typing import IO

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray

from gradatim.scoring.curriculum.sentences import Column, SortedPairs
from gradatim.scoring.curriculum.vocabulary import Vocabulary
from gradatim.scoring.storage.files import SIDES

FILES = tuple(f"mapped/{side}.{part}" for side in SIDES for part in ("pieces", "offsets"))
BLOCK_BYTES = 1 << 22
Blocks = Iterator[NDArray[np.integer]]


class MappedPairs:
    def __init__(self, files: Sequence[IO[bytes]], models: Sequence[bytes]) -> None:
        """`files` are the open `FILES`. `models` is the joint one, or the source's and the target's."""
        vocabularies = Vocabulary(models[0]), Vocabulary(models[-1])
        self._sides = list(zip(SIDES, files[::2], files[1::2], vocabularies, strict=True))

    def append(self, shard: pa.Table) -> None:
        for side, pieces, offsets, vocabulary in self._sides:
            kind = _piece_type(vocabulary)
            for lists in shard[f"{side}_ids"].chunks:
                column = Column.from_arrow(lists, vocabulary.shift)
                ends = column.offsets[bool(offsets.tell()) :] + pieces.tell() // kind.itemsize
                offsets.write(ends.astype("<i8").data)
                pieces.write(column.pieces.astype(kind).data)

    def pairs(self) -> SortedPairs:
        return SortedPairs(
            *(
                Column(_mapped(pieces, _piece_type(vocabulary)), _mapped(offsets, "<i8"))
                for _, pieces, offsets, vocabulary in self._sides
            )
        )

    def in_blocks(self) -> list[tuple[Blocks, Blocks]]:
        """Each side's offsets and pieces. Read through a map, all of them would count as memory."""
        return [
            (_blocks(offsets, "<i8"), _blocks(pieces, _piece_type(vocabulary)))
            for _, pieces, offsets, vocabulary in self._sides
        ]


def _blocks(file: IO[bytes], kind: DTypeLike) -> Blocks:
    file.seek(0)
    while block := file.read(BLOCK_BYTES):
        yield np.frombuffer(block, kind)


def _piece_type(vocabulary: Vocabulary) -> np.dtype[np.integer]:
    return np.dtype("<u2" if vocabulary.size <= 1 << 16 else "<i4")


def _mapped(file: IO[bytes], kind: DTypeLike) -> NDArray[np.int64]:
    file.flush()
    if not os.fstat(file.fileno()).st_size:  # an empty file cannot be mapped
        return np.empty(0, kind)
    return np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), kind)
