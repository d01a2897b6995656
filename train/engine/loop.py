"""One update at a time: draw pairs, pack them, take the gradient, step."""

import copy
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from gradatim.scoring.curriculum.pacing import Pacing
from gradatim.scoring.curriculum.sampler import Position, Sampler
from gradatim.scoring.curriculum.sentences import SortedPairs
from gradatim.scoring.curriculum.vocabulary import PAD
from gradatim.scoring.errors import InputError
from gradatim.scoring.hardware.selection import Hardware
from gradatim.train.data.packing import Batch
from gradatim.train.data.sampled_softmax import MaskedShortlist, Shortlist, Shortlister
from gradatim.train.engine.budget import Budget
from gradatim.train.engine.cuda_graphs import GraphedBackward
from gradatim.train.engine.loss import Labels, projected_cross_entropy
from gradatim.train.engine.loss_scaling import LossScale
from gradatim.train.engine.optimisers import optimisers_for
from gradatim.train.engine.parallel import ProcessGroup
from gradatim.train.engine.schedules import rate_factor
from gradatim.train.models import build_model
from gradatim.train.settings import TrainSettings

SERVED_COLUMNS = ("competence", "mean_percentile", "max_percentile", "target_tokens")


class Trainer:
    def __init__(
        self,
        pairs: SortedPairs,
        sizes: tuple[int, ...],
        settings: TrainSettings,
        budget: Budget,
        pacing: Pacing,
        seed: int,
        hardware: Hardware,
        group: ProcessGroup | None = None,
    ) -> None:
        # Made on the CPU from the seed alone, so that all arms start from the same weights.
        torch.manual_seed(seed)
        self.model = build_model(settings, sizes, budget.dropout).to(hardware.device)
        # The weights to evaluate and keep.
        self.averaged = copy.deepcopy(self.model) if settings.average else self.model
        self._parameters = list(self.model.parameters())
        self._optimisers = optimisers_for(self.model, settings, hardware.dtype)
        self._loss_scale = LossScale(hardware.device, is_needed=hardware.precision == "fp16")
        self._has_fixed_shapes = hardware.kind == "gpu" and self.model.shares_rows
        self._run_backward: Callable[..., Tensor] = self._backward
        if settings.cuda_graphs and self._has_fixed_shapes and hardware.device.type == "cuda":
            self._run_backward = GraphedBackward(self._backward, self._parameters)
        self._pairs, self._settings, self._budget = pairs, settings, budget
        self._seed, self._hardware, self._group = seed, hardware, group or ProcessGroup()
        self._parts = settings.accumulation
        counted = np.ones_like if budget.by_sentences else pairs.target_tokens
        self.sampler = Sampler(len(pairs), pacing, budget.batch, seed, counted)
        self._shortlister = (
            Shortlister(pairs.targets, sizes[-1], settings.negatives)
            if settings.negatives
            else None
        )
        self._reader = ThreadPoolExecutor(1)
        self._reader.submit(self._read_ahead, self.sampler.copy())
        self.data_seconds = 0.0  # spent drawing, reading and packing pairs
        self.served = np.zeros((budget.last_step, len(SERVED_COLUMNS)))
        # Summed on the device: reading it at each update would make a GPU wait.
        widest = torch.float32 if hardware.device.type == "mps" else torch.float64
        self.loss = torch.zeros((), dtype=widest, device=hardware.device)

    @property
    def step(self) -> int:
        """The number of updates done."""
        return self.sampler.position.step

    @property
    def competence(self) -> float:
        """The competence at the last update."""
        return float(self.served[self.step - 1, 0])

    def target_tokens(self) -> int:
        return int(self.served[:, -1].sum())

    def update(self) -> None:
        step, settings = self.step, self._settings
        self.compute_gradients()
        if settings.clip:
            torch.nn.utils.clip_grad_norm_(self._parameters, settings.clip)
        for optimiser in self._optimisers:
            optimiser.step(rate_factor(step, self._budget.steps, settings))
        if settings.average:
            self._average(max(1 - settings.average, 10 / (step + 10)))

    def compute_gradients(self) -> None:
        """Draws the next update's pairs, and leaves their gradient in the parameters."""
        step, settings = self.step, self._settings
        with self._waiting():
            draw = next(self.sampler)
            targets = self._pairs.targets.select(draw.rows)
            self._reader.submit(self._read_ahead, self.sampler.copy())
        percentiles, tokens = (draw.rows + 1) / len(self._pairs), int((targets.lengths + 1).sum())
        self.served[step] = draw.competence, percentiles.mean(), percentiles.max(), tokens
        # Chance comes from the seed and the step alone, so a resumed run needs no generator's state.
        random = np.random.default_rng([self._seed, step, 1])
        shortlist = None
        if self._shortlister:
            with self._waiting():
                shortlist = self._shortlister.draw(
                    targets, random, self._hardware.device, self._has_fixed_shapes
                )
        if self._budget.dropout or settings.bigram_dropout:
            torch.manual_seed(int(random.integers(2**31)) + self._group.rank)

        loss = self._gradients_that_fit(self._share(draw.rows), tokens, shortlist)
        self.loss += self._group.all_reduce(loss, self._parameters)
        self._loss_scale.unscale(self._parameters)

    def _read_ahead(self, sampler: Sampler) -> None:
        """Touches the next update's pairs, so that any wait for the disk overlaps this update."""
        rows = next(sampler).rows
        for side in (self._pairs.sources, self._pairs.targets):
            side.select(rows).flat()

    @contextmanager
    def _waiting(self) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.data_seconds += time.perf_counter() - started

    def _share(self, rows: NDArray[np.int64]) -> NDArray[np.int64]:
        """Returns this process's rows. They are dealt by length, so that all processes take about as long."""
        by_length = rows[np.argsort(self._pairs.target_tokens(rows), kind="stable")]
        return by_length[self._group.rank :: self._group.size]

    def _gradients_that_fit(
        self, rows: NDArray[np.int64], tokens: int, shortlist: Shortlist | MaskedShortlist | None
    ) -> Tensor:
        """Takes the gradient, in more parts if memory runs out, and returns the summed loss."""
        while True:
            try:
                loss = torch.zeros((), device=self._hardware.device)
                for part in range(min(self._parts, len(rows))):
                    loss += self._gradients(rows[part :: self._parts], tokens, shortlist)
                return loss
            except torch.OutOfMemoryError:
                if self._parts >= len(rows):
                    raise InputError(
                        "one pair does not fit in the device's memory. Lower train.max_pieces, "
                        "or train a smaller model."
                    ) from None
            self.model.zero_grad()
            self._parts *= 2
            print(f"Out of memory: taking each update in {self._parts} parts.", file=sys.stderr)

    def _gradients(
        self, rows: NDArray[np.int64], tokens: int, shortlist: Shortlist | MaskedShortlist | None
    ) -> Tensor:
        with self._waiting():
            sides = self._pairs.sources.select(rows), self._pairs.targets.select(rows)
            batch = self.model.batch(*sides, self._has_fixed_shapes)
        return self._run_backward(batch, shortlist, torch.full_like(self._loss_scale.value, tokens))

    def _backward(
        self, batch: Batch, shortlist: Shortlist | MaskedShortlist | None, tokens: Tensor
    ) -> Tensor:
        """Adds the batch's share of the gradient, and returns its summed loss."""
        with self._hardware.autocast():
            states = self.model(batch).to(self._hardware.dtype)
        weight, bias = self.model.output_weight, self.model.output_bias
        labels = Labels(batch.labels, batch.labels != PAD if self._has_fixed_shapes else None)
        if shortlist:
            weight, bias, labels = shortlist.narrow(weight, bias, labels)
        loss = projected_cross_entropy(states, weight, bias, labels, self._settings.label_smoothing)
        (loss * self._loss_scale.value / tokens).backward()
        return loss.detach()

    @torch.no_grad()
    def _average(self, share: float) -> None:
        torch._foreach_lerp_(list(self.averaged.parameters()), self._parameters, share)  # type: ignore[arg-type]

    def _tensors(self) -> list[Tensor]:
        averaged = self.averaged.parameters() if self._settings.average else ()
        moments = (tensor for optimiser in self._optimisers for tensor in optimiser.state)
        counters = self._loss_scale.value, self.loss, torch.from_numpy(self.served)
        return [*self._parameters, *averaged, *moments, *counters]

    def state(self) -> dict[str, Any]:
        tensors = [tensor.detach() for tensor in self._tensors()]
        position = asdict(self.sampler.position)
        return {"tensors": tensors, "position": position, "data_seconds": self.data_seconds}

    @torch.no_grad()
    def restore(self, state: dict[str, Any]) -> None:
        for tensor, stored in zip(self._tensors(), state["tensors"], strict=True):
            tensor.copy_(stored)
        self.sampler.position = Position(**state["position"])
        self.data_seconds = state["data_seconds"]
