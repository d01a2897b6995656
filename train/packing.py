"""Packs the pairs of an update into rows, several to a row, so that little of it is padding.

Masks keep the pairs of a row from seeing each other. An update can therefore be a plain random
sample, with no need to bucket updates by length.
"""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from scoring.curriculum.sentences import Sentences
from scoring.curriculum.vocabulary import BOS, EOS, PAD

# Wider rows pack more tightly, but attention costs grow with the width.
ROW_TOKENS = 48


@dataclass(frozen=True)
class Rows:
    """Three [rows, width] tensors. `owners` numbers the pairs from 1; padding has 0."""

    tokens: Tensor
    positions: Tensor
    owners: Tensor
    lengths: Tensor  # [rows], on the CPU


@dataclass(frozen=True)
class Batch:
    source: Rows
    target: Rows
    label_places: Tensor  # [real target tokens]: indices into the flattened target rows
    labels: Tensor  # [real target tokens]


def pack(sources: Sentences, targets: Sentences, device: torch.device, share: bool) -> Batch:
    """Sources end in EOS; decoder inputs start with BOS, and their labels end in EOS."""
    place = _several_to_a_row if share else _one_to_a_row
    row, source_column, target_column = place(sources.lengths + 1, targets.lengths + 1)
    source_tokens = _with_end(sources)
    labels = _with_end(targets)
    shifted = np.roll(labels, 1)
    shifted[shifted == EOS] = BOS
    source, _ = _lay_out(source_tokens, sources.lengths + 1, row, source_column, device)
    target, places = _lay_out(shifted, targets.lengths + 1, row, target_column, device)
    return Batch(source, target, to_device(places, device), to_device(labels, device))


def _one_to_a_row(_: NDArray[np.int64], target_lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    """Longest target first."""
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
    device: torch.device,
) -> tuple[Rows, NDArray[np.int64]]:
    height, width = int(row.max()) + 1, int((column + lengths).max())
    positions = _positions_within(lengths)
    places = np.repeat(row * width + column, lengths) + positions
    grid = np.zeros((3, height * width), dtype=np.int64)
    grid[0] = PAD
    grid[:, places] = tokens, positions, np.repeat(np.arange(1, len(lengths) + 1), lengths)
    filled = torch.from_numpy(np.bincount(row, lengths).astype(np.int64))
    laid = to_device(grid, device).view(3, height, width)
    return Rows(laid[0], laid[1], laid[2], filled), places


def _positions_within(lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    """0, 1, 2... for each of these runs, end to end."""
    return np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)


def to_device(array: NDArray[np.generic], device: torch.device) -> Tensor:
    """Only a copy from pinned memory lets the host run ahead of a GPU."""
    tensor = torch.from_numpy(array)
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor
