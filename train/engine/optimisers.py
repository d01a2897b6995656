"""Muon, Adam and AMSGrad. A step applies its parameters' gradients and clears them."""

import math
from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from gradatim.train.settings import TrainSettings

# Each step is the odd quintic closest to 1 over what the step before leaves of [0.02, 1].
NEWTON_SCHULZ = [(7.6418, -21.4912, 15.4818), (3.1998, -2.3559, 0.4799), (2.2179, -1.573, 0.3971)]
_TINY = 1e-12


def orthogonalised(matrices: Tensor) -> Tensor:
    """Moves the singular values of [count, rows, columns] matrices near to 1, by Newton-Schulz steps."""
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


def orthogonalised_in_blocks(matrices: Tensor, block: int | None) -> Tensor:
    """Orthogonalises slices of the longer side separately, which is far cheaper."""
    is_wide = matrices.shape[1] < matrices.shape[2]
    tall = matrices.mT if is_wide else matrices
    _, longer, shorter = tall.shape
    if block is None or block >= shorter or longer % block:
        return orthogonalised(matrices)
    blocks = orthogonalised(tall.reshape(-1, block, shorter))
    # Scaled to the size of the whole matrix's update.
    joined = blocks.view(tall.shape).mul_(math.sqrt(shorter / longer))
    return joined.mT if is_wide else joined


class Muon:
    """Nesterov momentum, orthogonalised. Matrices of one shape are handled as one batch."""

    def __init__(
        self, matrices: Iterable[Tensor], settings: TrainSettings, dtype: torch.dtype
    ) -> None:
        groups = defaultdict(list)
        for matrix in matrices:
            groups[matrix.shape].append(matrix)
        self._groups = list(groups.values())
        self.state = [group[0].new_zeros(len(group), *shape) for shape, group in groups.items()]
        # Raw gradients are too small for fp16.
        self._settings, self._dtype = settings, torch.float32 if dtype == torch.float16 else dtype

    @torch.no_grad()
    def step(self, factor: float) -> None:
        settings = self._settings
        rate = settings.learning_rate * factor
        for group, momentum in zip(self._groups, self.state, strict=True):
            gradients = torch.stack([_take_gradient(matrix) for matrix in group])
            momentum.lerp_(gradients, 1 - settings.momentum)
            directions = orthogonalised_in_blocks(
                gradients.lerp_(momentum, settings.momentum).to(self._dtype), settings.muon_block
            )
            rows, columns = group[0].shape
            torch._foreach_mul_(group, 1 - rate * settings.weight_decay)
            torch._foreach_add_(
                group,
                list(directions.float().contiguous()),
                alpha=-rate * max(1, rows / columns) ** 0.5,
            )


def _take_gradient(parameter: Tensor) -> Tensor:
    gradient, parameter.grad = parameter.grad, None
    assert gradient is not None, "every parameter takes part in every update"
    return gradient


class Adam:
    """PyTorch's fused AdamW step. Its optimiser class would import the compiler, which takes seconds."""

    def __init__(self, parameters: Iterable[Tensor], settings: TrainSettings, rate: float) -> None:
        self._parameters, self._settings, self._rate = list(parameters), settings, rate
        self._means, self._squares, self._highest = (
            [torch.zeros_like(parameter) for parameter in self._parameters if wanted]
            for wanted in (True, True, settings.optimiser == "amsgrad")
        )
        self._steps = [parameter.new_zeros(()) for parameter in self._parameters]
        self.state = [*self._means, *self._squares, *self._highest, *self._steps]

    @torch.no_grad()
    def step(self, factor: float) -> None:
        settings = self._settings
        adamw(
            self._parameters,
            [_take_gradient(parameter) for parameter in self._parameters],
            self._means,
            self._squares,
            self._highest,
            self._steps,
            fused=True,
            amsgrad=bool(self._highest),
            beta1=settings.momentum,
            beta2=settings.adam_beta2,
            lr=self._rate * factor,
            weight_decay=settings.weight_decay,
            eps=settings.adam_epsilon,
            maximize=False,
        )


def optimisers_for(
    model: nn.Module, settings: TrainSettings, dtype: torch.dtype
) -> list[Muon | Adam]:
    """Muon takes the weight matrices, and leaves embeddings, gains and biases to Adam."""
    if settings.optimiser != "muon":
        return [Adam(model.parameters(), settings, settings.learning_rate)]
    tables = {id(module.weight) for module in model.modules() if isinstance(module, nn.Embedding)}
    matrices: list[Tensor] = []
    others: list[Tensor] = []
    for parameter in model.parameters():
        is_matrix = parameter.ndim == 2 and id(parameter) not in tables
        (matrices if is_matrix else others).append(parameter)
    return [
        Muon(matrices, settings, dtype),
        Adam(others, settings, settings.embedding_learning_rate),
    ]
