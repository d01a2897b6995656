"""Label-smoothed cross-entropy and its gradient, in one pass over the logits.

The logits are the largest tensor of an update. They are made a block at a time, turned into their
own gradient in place, and never kept for the backward pass.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from gradatim.scoring.hardware.selection import kind_of

# On a CPU a block should stay in cache; a GPU wants few, large launches.
BLOCK_LOGITS = {"cpu": 2**20, "gpu": 2**26}


class Labels(NamedTuple):
    right: Tensor  # [tokens]: each one's row of the output table
    # Batches of a fixed shape have tokens that are padding, and rows that are off the shortlist.
    is_real: Tensor | None = None  # [tokens]
    smoothing_shares: Tensor | None = None  # [vocabulary], adding up to 1; by default all equal


def block_rows(weight: Tensor) -> int:
    return max(1, BLOCK_LOGITS[kind_of(weight.device)] // len(weight))


class _ProjectedCrossEntropy(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        states: Tensor,
        weight: Tensor,
        bias: Tensor | None,
        labels: Labels,
        smoothing: float,
    ) -> Tensor:
        vocabulary, block, shares = len(weight), block_rows(weight), labels.smoothing_shares
        state_gradient, weight_gradient = torch.empty_like(states), torch.zeros_like(weight)
        bias_gradient = weight.new_zeros(vocabulary) if ctx.needs_input_grad[2] else None
        loss = torch.zeros((), device=states.device)
        for start in range(0, len(states), block):
            rows = slice(start, start + block)
            right = labels.right[rows, None]
            logits = functional.linear(states[rows], weight, bias).float()  # [block, vocabulary]
            mean = logits.mean(1) if shares is None else logits @ shares
            expected = (1 - smoothing) * logits.gather(1, right)[:, 0] + smoothing * mean
            peak = logits.amax(1)
            gradient = torch.softmax(logits, 1, out=logits)
            # The top probability is exp(peak - log Z), which gives log Z without a second exp.
            costs = peak - gradient.amax(1).log() - expected
            gradient -= smoothing / vocabulary if shares is None else smoothing * shares
            gradient.scatter_add_(1, right, gradient.new_full(right.shape, smoothing - 1))
            gradient = gradient.to(states.dtype)
            if labels.is_real is not None:
                costs *= labels.is_real[rows]
                gradient *= labels.is_real[rows, None]
            loss += costs.sum()
            torch.mm(gradient, weight, out=state_gradient[rows])
            weight_gradient.addmm_(gradient.T, states[rows])
            if bias_gradient is not None:
                bias_gradient += gradient.sum(0)
        ctx.save_for_backward(state_gradient, weight_gradient, bias_gradient)
        return loss

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        scaled = (None if each is None else each * upstream for each in ctx.saved_tensors)
        return *scaled, None, None


def projected_cross_entropy(
    states: Tensor, weight: Tensor, bias: Tensor | None, labels: Labels, smoothing: float
) -> Tensor:
    """The summed loss of the logits `states @ weight.T + bias`, in the precision of `states`."""
    weight, bias = weight.to(states.dtype), None if bias is None else bias.to(states.dtype)
    loss: Tensor = _ProjectedCrossEntropy.apply(states, weight, bias, labels, smoothing)
    return loss
