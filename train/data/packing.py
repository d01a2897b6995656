"""Packs the pairs of an update into rows, several to a row, so that little of it is padding.

Masks keep the pairs of a row from seeing each other. An update can therefore be a plain random
sample, with no need to bucket updates by length. On a GPU a batch is padded to one of a few shapes,
which kernels are tuned for once and CUDA graphs can replay.
"""

import math
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from gradatim.scoring.curriculum.sentences import Sentences
from gradatim.scoring.curriculum.vocabulary import BOS, EOS, PAD

# Wider rows pack more tightly, but attention costs grow with the width.
ROW_TOKENS = 48
# On a GPU, sizes are rounded up to these, so that a run's batches have only a few shapes.
LEAST_GPU_WIDTH, GPU_WIDTH_STEP, GPU_ROW_FILL = 64, 1 / 4, 0.9


@dataclass(frozen=True)
class Rows:
    """Three [rows, width] tensors. `owners` numbers the pairs from 1; padding has 0."""

    tokens: Tensor
    positions: Tensor
    owners: Tensor
    lengths: NDArray[np.int64]  # [rows]


@dataclass(frozen=True)
class Batch:
    source: Rows
    target: Rows
    label_places: Tensor  # [labels]: indices into the flattened target rows
    labels: Tensor  # [labels]: the real target tokens, then PAD if the shape is fixed


def pack(
    sources: Sentences,
    targets: Sentences,
    device: torch.device,
    share: bool,
    fixed_shape: bool = False,
) -> Batch:
    """Lays pairs out in rows. Sources and labels end in EOS, and decoder inputs start with BOS."""
    lengths = sources.lengths + 1, targets.lengths + 1
    labels = _with_end(targets)
    shifted = np.roll(labels, 1)
    shifted[shifted == EOS] = BOS
    if fixed_shape:
        label_count, row_width = _rounded_up(len(labels)), _row_width(lengths[1])
        height = math.ceil(label_count / (GPU_ROW_FILL * row_width))
        row, *columns = _dealt_to_rows(*lengths, height)
        step = int(GPU_WIDTH_STEP * row_width)
    else:
        row, *columns = (_several_to_a_row if share else _one_to_a_row)(*lengths)
        label_count, row_width, height, step = len(labels), 0, int(row.max()) + 1, 1
    laid = []
    for tokens, spans, column in zip((_with_end(sources), shifted), lengths, columns, strict=True):
        width = max(row_width, step * math.ceil((column + spans).max() / step))
        laid.append(_lay_out(tokens, spans, row, column, (height, width), device))
    (source, _), (target, places) = laid
    padding = (0, label_count - len(labels))
    padded = np.pad(places, padding), np.pad(labels, padding, constant_values=PAD)
    return Batch(source, target, *(to_device(each, device) for each in padded))


def _rounded_up(tokens: int) -> int:
    """Rounds up to one of eight sizes between each power of two and the next."""
    step = 1 << max(0, tokens.bit_length() - 4)
    return step * math.ceil(tokens / step)


def _row_width(lengths: NDArray[np.int64]) -> int:
    return max(LEAST_GPU_WIDTH, 1 << int(lengths.max() - 1).bit_length())


def _dealt_to_rows(
    source_lengths: NDArray[np.int64], target_lengths: NDArray[np.int64], row_count: int
) -> NDArray[np.int64]:
    """Does what `_several_to_a_row` does for many pairs at a time, since a GPU would wait for it."""
    lengths = np.stack([source_lengths, target_lengths])
    weights = (target_lengths.sum() / lengths.sum(1))[:, None]
    fills, placed = (
        np.zeros((2, row_count), dtype=np.int64),
        np.empty((3, len(lengths.T)), np.int64),
    )
    order, at_once = np.argsort(-(lengths * weights).sum(0), kind="stable"), -(-row_count // 4)
    for start in range(0, len(order), at_once):
        pairs = order[start : start + at_once]
        rows = np.argsort((fills * weights).max(0), kind="stable")[: len(pairs)]
        # A pair with a long source goes to a row whose source side is short.
        pairs = pairs[np.argsort(np.diff(lengths[:, pairs] * weights, axis=0)[0])]
        rows = rows[np.argsort(-np.diff(fills[:, rows] * weights, axis=0)[0])]
        placed[0, pairs], placed[1:, pairs] = rows, fills[:, rows]
        fills[:, rows] += lengths[:, pairs]
    return placed


def _one_to_a_row(_: NDArray[np.int64], target_lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    """Gives each pair a row of its own, longest target first."""
    placed = np.zeros((3, len(target_lengths)), dtype=np.int64)
    placed[0, np.argsort(-target_lengths, kind="stable")] = np.arange(len(target_lengths))
    return placed


def _several_to_a_row(
    source_lengths: NDArray[np.int64], target_lengths: NDArray[np.int64]
) -> NDArray[np.int64]:
    """Each pair's row, and its first column on either side: longest first, into the emptiest row."""
    row_count = max(1, int(target_lengths.sum()) // max(ROW_TOKENS, int(target_lengths.max())))
    # Scaled so that a full row means the same on both sides.
    source_weight = target_lengths.sum() / source_lengths.sum()
    source_fill = np.zeros(row_count, dtype=np.int64)
    target_fill = np.zeros(row_count, dtype=np.int64)
    placed = np.empty((3, len(source_lengths)), dtype=np.int64)
    for pair in np.argsort(-(source_lengths * source_weight + target_lengths), kind="stable"):
        source_end = source_fill + source_lengths[pair]
        target_end = target_fill + target_lengths[pair]
        row = np.maximum(source_end * source_weight, target_end).argmin()
        placed[:, pair] = row, source_fill[row], target_fill[row]
        source_fill[row], target_fill[row] = source_end[row], target_end[row]
    return placed


def _with_end(sentences: Sentences) -> NDArray[np.int64]:
    """The sentences end to end, each followed by EOS."""
    return np.insert(sentences.flat().astype(np.int64), np.cumsum(sentences.lengths), EOS)


def _lay_out(
    tokens: NDArray[np.int64],
    lengths: NDArray[np.int64],
    row: NDArray[np.int64],
    column: NDArray[np.int64],
    shape: tuple[int, int],
    device: torch.device,
) -> tuple[Rows, NDArray[np.int64]]:
    height, width = shape
    positions = _positions_within(lengths)
    places = np.repeat(row * width + column, lengths) + positions
    grid = np.zeros((3, height * width), dtype=np.int64)
    grid[0] = PAD
    grid[:, places] = tokens, positions, np.repeat(np.arange(1, len(lengths) + 1), lengths)
    filled = np.bincount(row, lengths).astype(np.int64)
    laid = to_device(grid, device).view(3, height, width)
    return Rows(laid[0], laid[1], laid[2], filled), places


def _positions_within(lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    """0, 1, 2... for each of these runs, end to end."""
    return np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)


def to_device(array: NDArray[np.generic], device: torch.device) -> Tensor:
    """Moves an array to the device, from pinned memory so that the host need not wait for a GPU."""
    tensor = torch.from_numpy(array)
    if device.type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)
