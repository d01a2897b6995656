"""Predicts what each piece would cost if it were masked, from one unmasked pass.

A masked model's middle layers already show how well a piece fits. A small network reads that from
them, having learned from the true costs of a sample. Only the lower layers run, and only once.
"""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from gradatim.scoring.errors import InputError
from gradatim.scoring.hardware.selection import within_memory
from gradatim.scoring.models.pretrained.base import Window, equal_length_batches
from gradatim.scoring.models.pretrained.contexts import ContextCounts
from gradatim.scoring.models.pretrained.masked import BATCH_LIMITS, MaskedNetwork
from gradatim.scoring.storage.tensors import write_tensors

# The norms whose outputs are read, as shares of the way through the model. In BERT they follow
# layers 3 and 5, and the attention of layer 7.
DEPTHS = (6 / 24, 10 / 24, 13 / 24)
HIDDEN, DROPOUT = 128, 0.1
EPOCHS, BATCH_PIECES, RATE, WEIGHT_DECAY = 5, 256, 1e-3, 0.2
# The few count features would otherwise be drowned by the many of the layers.
COUNT_WEIGHT = 3.0


def norms_read(teacher: MaskedNetwork) -> list[nn.Module]:
    layers = teacher.layers() or nn.ModuleList()
    norms = [each for each in layers.modules() if type(each).__name__.endswith("Norm")]
    if not norms:
        raise InputError(
            "bert-fast cannot find this model's layers. Use `kind: bert` and `passes`."
        )
    places = sorted({max(1, round(share * len(norms))) for share in DEPTHS})
    return [norms[place - 1] for place in places]


class _DeepEnough(Exception):
    pass


class Student:
    def __init__(self, teacher: MaskedNetwork, counts: ContextCounts) -> None:
        """Makes an untrained student, which must `learn` or `load` before it scores."""
        self._teacher, self._counts, self._norms = teacher, counts, norms_read(teacher)

    def learn(self, windows: Sequence[Window], costs: NDArray[np.floating], seed: int) -> None:
        width = len(self._norms) * self._teacher.model.config.hidden_size
        features = self._by_piece(windows, lambda features: features)
        self._mean, self._scale = (
            features.mean(0),
            1 / features.std(0, correction=0).clamp(min=1e-3),
        )
        self._scale[width:] *= COUNT_WEIGHT
        torch.manual_seed(seed)
        self._make_layers()
        self._fit(features, torch.tensor(costs, dtype=torch.float32, device=features.device))

    def save(self, path: Path) -> None:
        layers = [layer.state_dict() for layer in (self._hidden, self._output)]
        write_tensors([self._mean, self._scale, *layers], path)

    def load(self, path: Path) -> None:
        stored = torch.load(path, self._teacher.hardware.device, weights_only=True)
        self._mean, self._scale, hidden, output = stored
        self._make_layers()
        self._hidden.load_state_dict(hidden)
        self._output.load_state_dict(output)

    def _make_layers(self) -> None:
        self._hidden = nn.Linear(len(self._mean), 2 * HIDDEN).to(self._mean.device)
        self._output = nn.Linear(HIDDEN, 1).to(self._mean.device)

    def score(self, sentences: list[str]) -> NDArray[np.float64]:
        windows = self._teacher.windows(sentences)
        costs = self._by_piece(windows, self._predict).cpu().numpy() if windows else np.empty(0)
        return self._teacher.totals(windows, costs, len(sentences))

    @torch.no_grad()
    def _by_piece(self, windows: Sequence[Window], finish: Callable[[Tensor], Tensor]) -> Tensor:
        """Applies `finish` to each scored piece's features, and returns the results in order.

        Features take 10 kB a piece, so only one batch's are made at a time.
        """
        hardware = self._teacher.hardware
        firsts = np.cumsum([0, *(len(window.scored) for window in windows)])
        results = None

        def finished(numbers: Sequence[int]) -> tuple[Tensor, Tensor]:
            places = np.concatenate([np.arange(firsts[each], firsts[each + 1]) for each in numbers])
            found = finish(self._features([windows[number] for number in numbers]))
            return torch.from_numpy(places).to(hardware.device), found

        for numbers in equal_length_batches(windows, BATCH_LIMITS[hardware.kind][0]):
            for places, found in within_memory(finished, numbers):
                results = (
                    found.new_empty(int(firsts[-1]), *found.shape[1:])
                    if results is None
                    else results
                )
                results[places] = found
        assert results is not None, "there must be a window"
        return results

    def _features(self, windows: Sequence[Window]) -> Tensor:
        """Returns the layers' states and the counts for each scored piece, of windows of one length."""
        device, length = self._teacher.hardware.device, len(windows[0].pieces)
        states = self._states(torch.tensor([window.pieces for window in windows], device=device))
        scored = [row * length + place for row, each in enumerate(windows) for place in each.scored]
        counts = torch.from_numpy(self._counts.features(windows)).to(device)
        return torch.cat([states.flatten(0, 1)[scored], counts], dim=1)

    def _states(self, pieces: Tensor) -> Tensor:
        states = []

        def keep(_norm: nn.Module, _inputs: object, output: Tensor) -> None:
            states.append(output)
            if len(states) == len(self._norms):
                raise _DeepEnough

        with ExitStack() as hooks, suppress(_DeepEnough):
            for norm in self._norms:
                hooks.enter_context(norm.register_forward_hook(keep))
            self._teacher.model.base_model(input_ids=pieces)
        return torch.cat(states, dim=2)

    def _predict(self, features: Tensor, training: bool = False) -> Tensor:
        hidden = self._hidden((features - self._mean).mul_(self._scale))
        gate, value = functional.dropout(hidden, DROPOUT, training).chunk(2, dim=1)
        return functional.softplus(2 * self._output(functional.gelu(gate) * value)[:, 0] + 1)

    def _fit(self, features: Tensor, costs: Tensor) -> None:
        parameters = [*self._hidden.parameters(), *self._output.parameters()]
        optimiser = torch.optim.AdamW(parameters, weight_decay=WEIGHT_DECAY, fused=True)
        batches = [
            rows for _ in range(EPOCHS) for rows in torch.randperm(len(costs)).split(BATCH_PIECES)
        ]
        for step, rows in enumerate(batches, 1):
            done = step / len(batches)
            optimiser.param_groups[0]["lr"] = RATE * min(10 * done, 1.1 * (1 - done))
            predicted = self._predict(features[rows], training=True)
            ((predicted - costs[rows]).square().sum() / BATCH_PIECES).backward()
            optimiser.step()
            optimiser.zero_grad()
