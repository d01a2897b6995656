"""Dropout. PyTorch's draws a double for each value, which on a CPU is a fifth of an update."""

import numpy as np
import torch
from torch import Tensor, nn

_LOWEST, _CHANCES = -(2**15), 2**16  # of a 16-bit draw


class Dropout(nn.Dropout):
    def forward(self, states: Tensor) -> Tensor:
        if (
            not self.training
            or not self.p
            or states.device.type != "cpu"
            or torch.compiler.is_compiling()
        ):
            return super().forward(states)
        count, seed = states.numel(), int(torch.randint(2**62, ()))
        bits = np.random.SFC64(seed).random_raw(-(-count // 4))
        draws = torch.from_numpy(bits.view(np.int16)[:count]).view(states.shape)
        kept = torch.ge(draws, _LOWEST + int(self.p * _CHANCES), out=states.new_empty(states.shape))
        return (states * kept).div_(1 - self.p)
