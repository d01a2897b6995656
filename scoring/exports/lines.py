"""Reads the lines of a text file in any order."""

import mmap
import os
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import repeat
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa

from gradatim.scoring.corpus.fetch.archives import is_packed
from gradatim.scoring.curriculum.sentences import Rows
from gradatim.scoring.errors import InputError

SCANNED_BYTES = 1 << 22
# A memory map is three times as fast as a read for each line, but all its pages count as memory.
MOST_MAPPED_BYTES = 2 << 30


class Lines:
    """Reads any lines of an open text file. Of a large one, it holds only 8 bytes a line."""

    def __init__(self, path: Path, file: IO[bytes]) -> None:
        offsets, size, last = array("q", [0]), 0, b""
        while block := file.read(SCANNED_BYTES):
            ends = size + 1 + np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n"))
            offsets.frombytes(ends.tobytes())
            size, last = size + len(block), block[-1:]
        if last != b"\n" or is_packed(path) or path.suffix.lower() == ".parquet":
            raise InputError(
                f"{path} is not plain text that ends in a line feed. It may be cut short; "
                "it should be a target such as data/fren/sorted/rarity.tsv."
            )
        self._file, self._offsets = file, np.frombuffer(offsets, np.int64)
        self._mapped: pa.Array | None = None
        if size <= MOST_MAPPED_BYTES:
            text = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            buffers = [None, pa.py_buffer(offsets), pa.py_buffer(text)]
            self._mapped = pa.Array.from_buffers(pa.large_binary(), len(self), buffers)

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def write(self, rows: Rows, stream: IO[bytes]) -> None:
        if self._mapped is not None:
            taken = self._mapped.take(rows)
            stream.write(taken.buffers()[2][: taken.total_values_length])
            return
        starts, ends = self._offsets[rows], self._offsets[rows + 1]
        lengths = (ends - starts).tolist()
        stream.write(b"".join(map(os.pread, repeat(self._file.fileno()), lengths, starts.tolist())))


@contextmanager
def opened_lines(path: Path) -> Iterator[Lines]:
    with path.open("rb") as file:
        yield Lines(path, file)
