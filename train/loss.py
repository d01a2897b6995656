"""Label-smoothed cross-entropy and its gradient, in one pass over the logits.

The logits are the largest tensor of an update. They are made a block at a time, turned into their
own gradient in place, and never kept for the backward pass.
"""

from typing import Any

import torch
from torch import Tensor

# On a CPU a block should stay in cache; a GPU wants few, large launches.
BLOCK_LOGITS = {"cpu": 2**20, "cuda": 2**27}


class _ProjectedCrossEntropy(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, states: Tensor, weight: Tensor, labels: Tensor, smoothing: float
    ) -> Tensor:
        vocabulary = len(weight)
        block = max(1, BLOCK_LOGITS[states.device.type] // vocabulary)
        state_gradient, weight_gradient = torch.empty_like(states), torch.zeros_like(weight)
        loss = torch.zeros((), device=states.device)
        for start in range(0, len(states), block):
            rows = slice(start, start + block)
            right = labels[rows, None]
            logits = (states[rows] @ weight.T).float()  # [block, vocabulary]
            expected = (1 - smoothing) * logits.gather(1, right)[:, 0] + smoothing * logits.mean(1)
            peak = logits.amax(1)
            gradient = logits.softmax(1)
            # The top probability is exp(peak - log Z), which gives log Z without a second exp.
            loss += (peak - gradient.amax(1).log() - expected).sum()
            gradient -= smoothing / vocabulary
            gradient.scatter_add_(1, right, gradient.new_full(right.shape, smoothing - 1))
            gradient = gradient.to(states.dtype)
            state_gradient[rows] = gradient @ weight
            weight_gradient += gradient.T @ states[rows]
        ctx.save_for_backward(state_gradient, weight_gradient)
        return loss

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, Tensor, None, None]:
        state_gradient, weight_gradient = ctx.saved_tensors
        return state_gradient * upstream, weight_gradient * upstream, None, None


def projected_cross_entropy(
    states: Tensor, weight: Tensor, labels: Tensor, smoothing: float
) -> Tensor:
    """The summed loss of the logits `states @ weight.T`."""
    loss: Tensor = _ProjectedCrossEntropy.apply(states, weight, labels, smoothing)  # type: ignore[no-untyped-call]
    return loss
