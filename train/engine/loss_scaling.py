"""Loss scaling for fp16, whose small gradients would otherwise round to zero.

PyTorch's GradScaler drives its own optimiser classes, and makes the host wait to learn of an overflow.
Here the scale stays on the device, and an update that overflows has a gradient of zero.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

FIRST_SCALE = 2.0**14
# The scale halves at an overflow, and doubles over this many updates without one.
DOUBLING_UPDATES = 200


class LossScale:
    def __init__(self, device: torch.device, is_needed: bool) -> None:
        self.value = torch.full((), FIRST_SCALE if is_needed else 1.0, device=device)
        self._is_needed = is_needed

    def unscale(self, parameters: Sequence[Tensor]) -> None:
        """Divides the gradients by the scale, and then adapts it."""
        if not self._is_needed:
            return
        gradients = [each.grad for each in parameters if each.grad is not None]
        torch._foreach_div_(gradients, self.value)
        overflowed = ~torch.nn.utils.get_total_norm(gradients).isfinite()
        for gradient in gradients:
            gradient.masked_fill_(overflowed, 0)
        self.value *= torch.where(overflowed, 0.5, 2 ** (1 / DOUBLING_UPDATES))
