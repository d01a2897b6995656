"""The lines of an easiest-first file, in the order of a curriculum."""

import math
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
from gradatim.scoring.curriculum.pacing import Pacing
from gradatim.scoring.curriculum.sampler import Sampler, admitted_rows
from gradatim.scoring.curriculum.sentences import Rows
from gradatim.scoring.errors import InputError
from gradatim.scoring.storage.files import atomic_path

# Competence changes in at least this many steps, each of at most this many lines.
LEAST_STEPS, STEP_LINES = 1000, 2000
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


def epoch_lines(pairs: int, pacing: str, initial: float) -> int:
    """Returns the length of an epoch: the number of pairs that the pacing ever admits."""
    curve = Pacing.for_export(pacing, initial, steps=1)
    return len(admitted_rows(pairs, 0, max(curve.initial, curve.final)))


def paced_rows(pairs: int, pacing: str, initial: float, ramp: float, seed: int) -> Iterator[Rows]:
    """Yields rows for ever, in curriculum order. T is `ramp` epochs."""
    ramp_lines = ramp * epoch_lines(pairs, pacing, initial)
    batch = max(1, min(STEP_LINES, int(ramp_lines / LEAST_STEPS)))
    curve = Pacing.for_export(pacing, initial, steps=math.ceil(ramp_lines / batch))
    return (draw.rows for draw in Sampler(pairs, curve, batch, seed))


def stream_paced(
    text: Path,
    stream: IO[bytes],
    pacing: str,
    initial: float,
    ramp: float,
    seed: int,
    epochs: float | None,
    skip: int = 0,
) -> None:
    """Writes lines in curriculum order, for `epochs` or for ever, leaving out the first `skip`."""
    with opened_lines(text) as lines:
        epoch, drawn = epoch_lines(len(lines), pacing, initial), 0
        last = math.inf if epochs is None else math.ceil(epochs * epoch)
        for rows in paced_rows(len(lines), pacing, initial, ramp, seed):
            lines.write(rows[max(0, skip - drawn) : int(min(len(rows), last - drawn))], stream)
            if (drawn := drawn + len(rows)) >= last:
                return


def write_paced(
    text: Path, output: Path, pacing: str, initial: float, ramp: float, seed: int, epochs: float
) -> None:
    with atomic_path(output) as scratch, scratch.open("wb") as stream:
        stream_paced(text, stream, pacing, initial, ramp, seed, epochs)
