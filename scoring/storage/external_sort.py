"""External sort: spills blocks to a temporary file, then sorts one bucket at a time."""

import io
import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gradatim.scoring.storage.blocks import map_in_threads, rechunked

# A bucket is ten blocks or so, and each thread holds one twice over.
SORTING_THREADS = 2
# The first blocks stay uncompressed, which is faster while they fit in the system's cache.
PLAIN_BYTES = 1 << 30


class Spilled(NamedTuple):
    offset: int
    size: int


class Spill:
    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._size, self._lock = file, 0, threading.Lock()

    def put(self, block: pl.DataFrame) -> Spilled:
        content = io.BytesIO()
        is_packed = self._size > PLAIN_BYTES and pl.String in block.dtypes
        block.write_ipc(
            content,
            compression="lz4" if is_packed else "uncompressed",
            compat_level=pl.CompatLevel.oldest(),  # writes only these rows' text
        )
        with self._lock:
            place = Spilled(self._size, self._file.write(content.getbuffer()))
            self._file.flush()
            self._size += place.size
        return place

    def get(self, place: Spilled) -> pl.DataFrame:
        return pl.read_ipc(os.pread(self._file.fileno(), place.size, place.offset))


@contextmanager
def spill_in(folder: Path) -> Iterator[Spill]:
    """Opens a nameless temporary file beside the results, since /tmp is often small."""
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryFile(dir=folder) as file:
        yield Spill(file)


def external_sort(
    blocks: Iterable[pl.DataFrame], places: NDArray[np.integer], size: int, folder: Path
) -> Iterator[pl.DataFrame]:
    """Moves row i to `places[i]`, and gives the rows in buckets of `size`."""
    if len(places) <= size:
        yield _in_place(pl.concat(blocks).with_columns(place=places)).drop("place")
        return
    with spill_in(folder) as spill:

        def deal(numbered: tuple[int, pl.DataFrame]) -> list[Spilled]:
            number, rows = numbered
            rows = _in_place(rows.with_columns(place=places[number * size :][:size]))
            cuts = np.searchsorted(rows["place"].to_numpy(), range(0, len(places) + size, size))
            return [spill.put(rows[start:end]) for start, end in pairwise(cuts.tolist())]

        def collect(bucket: Iterable[Spilled]) -> pl.DataFrame:
            return _in_place(pl.concat(map(spill.get, bucket))).drop("place")

        dealt = list(map_in_threads(deal, enumerate(rechunked(blocks, size)), SORTING_THREADS))
        yield from map_in_threads(collect, zip(*dealt, strict=True), SORTING_THREADS)


def _in_place(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.rechunk()[np.argsort(rows["place"].to_numpy())]
