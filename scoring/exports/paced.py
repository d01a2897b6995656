"""The lines of an easiest-first file, in the order of a curriculum."""

import math
import mmap
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa

from gradatim.scoring.corpus.fetch.archives import is_packed
from gradatim.scoring.curriculum.pacing import Pacing
from gradatim.scoring.curriculum.sampler import Sampler
from gradatim.scoring.curriculum.sentences import Rows
from gradatim.scoring.errors import InputError
from gradatim.scoring.storage.files import atomic_path

# Competence rises in at least this many steps, each of at most this many lines.
LEAST_STEPS, STEP_LINES = 1000, 2000
SCANNED_BYTES = 1 << 22


class Lines:
    """A text file that is mapped into memory, so that any of its lines can be had at once."""

    def __init__(self, path: Path) -> None:
        with path.open("rb") as stream:
            ends, size, last = [np.zeros(1, dtype=np.int64)], 0, b""
            while block := stream.read(SCANNED_BYTES):
                ends.append(size + 1 + np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n")))
                size, last = size + len(block), block[-1:]
            if last != b"\n" or is_packed(path) or path.suffix.lower() == ".parquet":
                raise InputError(
                    f"{path} is not plain text that ends in a line feed. It may be cut short; "
                    "it should be a target such as data/fren/sorted/rarity.tsv."
                )
            text = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
        offsets = np.concatenate(ends)
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(text)]
        self._lines = pa.Array.from_buffers(pa.large_binary(), len(offsets) - 1, buffers)

    def __len__(self) -> int:
        return len(self._lines)

    def write(self, rows: Rows, stream: IO[bytes]) -> None:
        taken = self._lines.take(rows)
        stream.write(taken.buffers()[2][: taken.total_values_length])


def paced_rows(pairs: int, pacing: str, initial: float, ramp: float, seed: int) -> Iterator[Rows]:
    """Yields rows for ever, in curriculum order. Competence reaches 1 after `ramp` epochs."""
    batch = max(1, min(STEP_LINES, int(ramp * pairs / LEAST_STEPS)))
    steps = math.ceil(ramp * pairs / batch)
    sampler = Sampler(pairs, Pacing.for_export(pacing, initial, steps), batch, seed)
    return (draw.rows for draw in sampler)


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
    lines, drawn = Lines(text), 0
    last = math.inf if epochs is None else math.ceil(epochs * len(lines))
    for rows in paced_rows(len(lines), pacing, initial, ramp, seed):
        wanted = rows[max(0, skip - drawn) : int(min(len(rows), last - drawn))]
        if len(wanted):
            lines.write(wanted, stream)
        if (drawn := drawn + len(rows)) >= last:
            return


def write_paced(
    text: Path, output: Path, pacing: str, initial: float, ramp: float, seed: int, epochs: float
) -> None:
    with atomic_path(output) as scratch, scratch.open("wb") as stream:
        stream_paced(text, stream, pacing, initial, ramp, seed, epochs)
