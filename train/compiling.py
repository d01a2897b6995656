"""`torch.compile`, for the parts of an update that gain from fused kernels."""

from collections.abc import Callable
from functools import cache
from typing import Any

import torch


@cache
def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function, compiled once for batches of any shape."""
    return torch.compile(function, dynamic=True)
