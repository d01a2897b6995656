"""Sampled softmax (Jean et al., 2015): an update's loss looks at part of the vocabulary.

In a small model the output layer costs as much as all the others. The shortlist holds the update's
own pieces and a sample of the rest, each weighted by the inverse of its chance, so that the
softmax's denominator is estimated without bias.
"""

from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from gradatim.scoring.curriculum.sentences import Column, Sentences
from gradatim.scoring.curriculum.vocabulary import EOS
from gradatim.train.data.packing import to_device
from gradatim.train.engine.loss import Labels

COUNTED_PAIRS = 100_000
# Chances follow counts to this power: frequent pieces matter most, but rare ones must be seen too.
COUNT_POWER = 0.5
# Far enough below any real logit to have no chance, and still finite in fp16.
_RULED_OUT = -30_000.0


class Shortlist(NamedTuple):
    """The chosen rows of the output table."""

    pieces: Tensor
    log_weights: Tensor
    places: Tensor  # by piece of the whole vocabulary: its place in `pieces`

    def narrow(
        self, weight: Tensor, bias: Tensor | None, labels: Labels
    ) -> tuple[Tensor, Tensor, Labels]:
        bias = self.log_weights if bias is None else self.log_weights + bias[self.pieces]
        narrowed = labels._replace(right=self.places[labels.right])
        return weight.index_select(0, self.pieces), bias, narrowed


class MaskedShortlist(NamedTuple):
    """Gives the same loss from the whole table, so that no shape changes with the draw."""

    log_weights: Tensor
    smoothing_shares: Tensor

    def narrow(
        self, weight: Tensor, bias: Tensor | None, labels: Labels
    ) -> tuple[Tensor, Tensor, Labels]:
        bias = self.log_weights if bias is None else self.log_weights + bias
        return weight, bias, labels._replace(smoothing_shares=self.smoothing_shares)


class Shortlister:
    def __init__(self, targets: Column, vocabulary: int, negatives: int) -> None:
        rows = np.arange(0, len(targets), max(1, len(targets) // COUNTED_PAIRS))
        counts = np.bincount(targets.select(rows).flat(), minlength=vocabulary)
        weights = (counts + 1.0) ** COUNT_POWER
        self._chances: NDArray[np.float64] = np.minimum(1, negatives * weights / weights.sum())

    def draw(
        self,
        targets: Sentences,
        random: np.random.Generator,
        device: torch.device,
        fixed_shape: bool = False,
    ) -> Shortlist | MaskedShortlist:
        chances = self._chances.copy()
        chances[targets.flat()] = chances[EOS] = 1
        chosen = random.random(len(chances)) < chances
        log_weights = -np.log(chances[chosen], dtype=np.float32)
        if fixed_shape:
            masked = np.full(len(chosen), _RULED_OUT, dtype=np.float32)
            masked[chosen], shares = log_weights, (chosen / chosen.sum()).astype(np.float32)
            return MaskedShortlist(to_device(masked, device), to_device(shares, device))
        arrays = np.flatnonzero(chosen), log_weights, np.cumsum(chosen) - 1
        return Shortlist(*(to_device(array, device) for array in arrays))
