"""What the masked and the causal scorer share: batching, and adding up pieces' costs."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from gradatim.scoring.errors import InputError
from gradatim.scoring.hardware.selection import kind_of
from gradatim.scoring.models.pretrained.loading import LoadedModel, NetworkOptions

# The most logits in one batch, and in the slice of it that is turned into float32 probabilities.
BATCH_LOGITS, SLICE_LOGITS = 2**28, {"cpu": 2**20, "gpu": 2**25}
NOT_FINITE = "the model's output is not finite. Set the scorer's `precision: float32`."


@dataclass(frozen=True)
class Window:
    """A stretch of a sentence that fits the model, with its special tokens."""

    sentence: int
    pieces: list[int]
    scored: range
    words: Sequence[int | None] = ()


def equal_length_batches(windows: Sequence[Window], most_pieces: int) -> Iterator[list[int]]:
    """Yields batches of indices of windows of one length, so that nothing is padded."""

    def length(number: int) -> int:
        return len(windows[number].pieces)

    for width, group in groupby(sorted(range(len(windows)), key=length), key=length):
        numbers, size = list(group), max(1, most_pieces // width)
        yield from (numbers[start : start + size] for start in range(0, len(numbers), size))


def costs_of(answers: Tensor, logits: Tensor, rows: Tensor | None = None) -> NDArray[np.float32]:
    """Each answer's negative log-probability, by its own row of `logits`, or by the one in `rows`."""
    rows = torch.arange(len(answers), device=answers.device) if rows is None else rows
    slices = logits.split(max(1, SLICE_LOGITS[kind_of(logits.device)] // logits.shape[1]))
    totals = torch.cat([some.float().logsumexp(1) for some in slices])
    costs: NDArray[np.float32] = (totals[rows] - logits[rows, answers]).cpu().numpy()
    if not np.isfinite(costs).all():
        raise InputError(NOT_FINITE)
    return costs


class PretrainedNetwork(LoadedModel, ABC):
    """A language model, which gives each piece of a sentence a cost."""

    def __init__(self, settings: NetworkOptions, loader: Any, role: str) -> None:
        super().__init__(settings, loader, f"{role} language model")
        self._reduce = settings.reduce
        self.batch_positions = BATCH_LOGITS // self.model.config.get_text_config().vocab_size

    @abstractmethod
    def windows(self, sentences: list[str]) -> list[Window]:
        """Cuts sentences into windows, in order. Each piece of a sentence is scored in one window."""

    @abstractmethod
    def piece_costs(self, windows: Sequence[Window]) -> NDArray[np.float32]:
        """Returns the cost in nats of each window's scored pieces, end to end."""

    def score(self, sentences: list[str]) -> NDArray[np.float64]:
        windows = self.windows(sentences)
        return self.totals(windows, self.piece_costs(windows), len(sentences))

    def totals(
        self, windows: Sequence[Window], costs: NDArray[np.floating], sentences: int
    ) -> NDArray[np.float64]:
        """Each sentence's cost: summed, or by piece."""
        owners = np.array([window.sentence for window in windows for _ in window.scored], np.intp)
        sums = np.bincount(owners, costs, sentences).astype(np.float64)
        if self._reduce == "mean":
            sums /= np.bincount(owners, minlength=sentences).clip(min=1)
        return sums
