"""Muon for the weight matrices, AdamW for the embeddings, and their schedule."""

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from train.settings import TrainSettings

# Each step is the odd quintic closest to 1 over what the step before leaves of [0.02, 1].
NEWTON_SCHULZ = [(7.6418, -21.4912, 15.4818), (3.1998, -2.3559, 0.4799), (2.2179, -1.573, 0.3971)]
ADAM_BETAS = (0.9, 0.999)
_TINY = 1e-12


def orthogonalised(matrices: Tensor) -> Tensor:
    """[count, rows, columns] with the singular values moved near to 1."""
    tall = matrices.shape[1] > matrices.shape[2]
    wide = matrices.mT if tall else matrices
    wide = wide / (wide.norm(dim=(1, 2), keepdim=True) + _TINY)
    for step, (linear, cubic, quintic) in enumerate(NEWTON_SCHULZ):
        gram = wide @ wide.mT
        if step == 0:
            # The Gram matrix bounds the top singular value more tightly, which saves a step.
            bound = gram.norm(dim=(1, 2), keepdim=True) + _TINY
            gram, wide = gram / bound, wide / bound.sqrt()
        wide = torch.baddbmm(
            wide, torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic), wide, beta=linear
        )
    return wide.mT if tall else wide


def rate_factor(step: int, settings: TrainSettings) -> float:
    """For update `step`, counted from 0: a linear rise, a plateau, and a linear fall to zero."""
    rising = (step + 1) / max(1.0, settings.warmup * settings.steps)
    falling = (settings.steps - step) / max(1.0, settings.decay * settings.steps)
    return min(1.0, rising, falling)


class Muon:
    """Nesterov momentum, orthogonalised. Matrices of one shape are handled as one batch."""

    def __init__(
        self, matrices: Iterable[Tensor], settings: TrainSettings, dtype: torch.dtype
    ) -> None:
        groups = defaultdict(list)
        for matrix in matrices:
            groups[matrix.shape].append(matrix)
        self._groups = [
            (group, group[0].new_zeros(len(group), *shape)) for shape, group in groups.items()
        ]
        self._settings, self._dtype = settings, dtype

    @torch.no_grad()
    def step(self, factor: float) -> None:
        settings = self._settings
        rate = settings.learning_rate * factor
        for group, momentum in self._groups:
            gradients = torch.stack([_take_gradient(matrix) for matrix in group])
            momentum.lerp_(gradients, 1 - settings.momentum)
            directions = orthogonalised(
                gradients.lerp_(momentum, settings.momentum).to(self._dtype)
            )
            rows, columns = group[0].shape
            for matrix, direction in zip(group, directions, strict=True):
                matrix.mul_(1 - rate * settings.weight_decay)
                matrix.add_(direction, alpha=-rate * max(1, rows / columns) ** 0.5)


def _take_gradient(parameter: Tensor) -> Tensor:
    gradient, parameter.grad = parameter.grad, None
    assert gradient is not None, "every parameter takes part in every update"
    return gradient


class AdamW:
    """PyTorch's fused AdamW step. Its optimiser class would import the compiler, which takes seconds."""

    def __init__(self, parameters: Iterable[Tensor], settings: TrainSettings) -> None:
        self._parameters, self._settings = list(parameters), settings
        self._means = [torch.zeros_like(parameter) for parameter in self._parameters]
        self._squares = [torch.zeros_like(parameter) for parameter in self._parameters]
        self._steps = [parameter.new_zeros(()) for parameter in self._parameters]

    @torch.no_grad()
    def step(self, factor: float) -> None:
        adamw(
            self._parameters,
            [_take_gradient(parameter) for parameter in self._parameters],
            self._means,
            self._squares,
            [],
            self._steps,
            fused=True,
            amsgrad=False,
            beta1=ADAM_BETAS[0],
            beta2=ADAM_BETAS[1],
            lr=self._settings.embedding_learning_rate * factor,
            weight_decay=self._settings.weight_decay,
            eps=1e-8,
            maximize=False,
        )


def optimisers_for(
    model: nn.Module, settings: TrainSettings, dtype: torch.dtype
) -> tuple[Muon, AdamW]:
    """A step of each applies its parameters' gradients and clears them."""
    matrices = [module.weight for module in model.modules() if isinstance(module, nn.Linear)]
    others = [each for each in model.parameters() if all(each is not matrix for matrix in matrices)]
    return Muon(matrices, settings, dtype), AdamW(others, settings)
