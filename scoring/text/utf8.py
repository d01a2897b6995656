"""Sentences as one array of bytes, which NumPy goes through many times faster than a pattern does."""

from collections.abc import Buffer

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]


def strings(content: Buffer, offsets: NDArray[np.int64]) -> pa.Array:
    """Cuts bytes into strings at these offsets, without copying or checking them."""
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(content)]
    return pa.Array.from_buffers(pa.large_string(), len(offsets) - 1, buffers)


def bytes_of(sentences: pl.Series) -> tuple[Bytes, NDArray[np.int64]]:
    """Returns the sentences' bytes end to end, and their offsets."""
    _, offsets, content = sentences.rechunk().to_arrow().buffers()
    return np.frombuffer(content, np.uint8), np.frombuffer(offsets, np.int64)


def joined_bytes(sentences: pl.Series) -> tuple[Bytes, NDArray[np.int64]]:
    """Returns the sentences as bytes with a space after each, and their offsets."""
    return bytes_of(sentences + " ")


def is_alphanumeric(text: Bytes) -> NDArray[np.bool_]:
    """Marks the letters and digits of ASCII."""
    # Subtraction wraps around, so one comparison tests both ends of a range.
    return ((text | 0x20) - ord("a") < 26) | (text - ord("0") < 10)


def count_before(marks: NDArray[np.bool_], places: NDArray[np.int64]) -> NDArray[np.int64]:
    """The number of marks before each place, counted 64 at a time."""
    bits = np.packbits(marks, bitorder="little")
    groups = np.pad(bits, (0, 8 - len(bits) % 8)).view("<u8")
    through = np.bitwise_count(groups).cumsum(dtype=np.int64)
    rest = groups[places >> 6] >> (places & 63).astype(np.uint64)
    before: NDArray[np.int64] = through[places >> 6] - np.bitwise_count(rest)
    return before
