"""Teacher forcing: how likely a model finds given translations."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from gradatim.scoring.curriculum.sentences import Sentences
from gradatim.scoring.hardware.selection import Hardware, within_memory
from gradatim.train.engine.loss import block_rows
from gradatim.train.models.model import Model

# Pieces of both sides in one batch.
BATCH_PIECES = {"cpu": 4000, "gpu": 25_000}


@contextmanager
def inference(model: Model, hardware: Hardware) -> Iterator[None]:
    """Switches off dropout and gradients, even for a model that is being trained."""
    was_training = model.training
    try:
        with torch.inference_mode(), hardware.autocast():
            model.eval()
            yield
    finally:
        model.train(was_training)


@dataclass(frozen=True)
class TeacherForcing:
    """Sums for each pair. Tokens include EOS, and costs are in nats, without label smoothing."""

    costs: NDArray[np.float64]
    correct: NDArray[np.float64]
    tokens: NDArray[np.int64]

    def loss(self, rows: NDArray[np.bool_] | NDArray[np.int64] | slice = slice(None)) -> float:
        return float(self.costs[rows].sum() / self.tokens[rows].sum())

    def accuracy(self) -> float:
        return float(self.correct.sum() / self.tokens.sum())


def teacher_force(
    model: Model, sources: Sentences, targets: Sentences, hardware: Hardware
) -> TeacherForcing:
    tokens = targets.lengths + 1
    order = np.argsort(tokens, kind="stable")
    batches = np.cumsum((tokens + sources.lengths)[order]) // BATCH_PIECES[hardware.kind]

    def summed(some: Sequence[int]) -> NDArray[np.float64]:
        rows = np.array(some)
        batch = model.batch(sources.select(rows), targets.select(rows))
        block, found = block_rows(model.output_weight), []
        for states, labels in zip(
            model(batch).split(block), batch.labels.split(block), strict=True
        ):
            chances = model.logits(states).float().log_softmax(1)
            costs = functional.nll_loss(chances, labels, reduction="none")
            found.append(torch.stack([costs, chances.amax(1) == -costs]))
        by_token = torch.cat(found, dim=1).cpu().double().numpy()
        return np.add.reduceat(by_token, np.cumsum(tokens[rows]) - tokens[rows], axis=1)

    sums = np.zeros((2, len(tokens)))
    with inference(model, hardware):
        for rows in np.split(order, np.flatnonzero(np.diff(batches)) + 1):
            sums[:, rows] = np.hstack(list(within_memory(summed, rows.tolist())))
    return TeacherForcing(sums[0], sums[1], tokens)
