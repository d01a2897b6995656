"""Claims GPUs, so that no two gradatim jobs on a machine share one, whatever folder they run in."""

import socket
import sys
import time
from contextlib import ExitStack
from functools import cache

import torch

from scoring.errors import InputError

RETRY_SECONDS = 1.0
_held = ExitStack()


@cache
def claim_gpus(count: int) -> list[int]:
    """Waits for this many free devices, and holds them until the process ends."""
    names = [
        str(torch.cuda.get_device_properties(index).uuid)
        for index in range(torch.cuda.device_count())
    ]
    if count > len(names):
        raise InputError(f"`processes` is {count}, but PyTorch finds {len(names)} CUDA devices.")
    if not (claimed := _try_claiming(names, count)):
        print("Waiting for a GPU that no other gradatim job is using.", file=sys.stderr)
    while not claimed:
        time.sleep(RETRY_SECONDS)
        claimed = _try_claiming(names, count)
    return claimed


def _try_claiming(names: list[str], count: int) -> list[int]:
    """All or none, or two jobs could each hold half of what the other waits for."""
    claimed = []
    with ExitStack() as claims:
        for index, name in enumerate(names):
            # The name of an abstract socket is one that all users see, and that dies with its process.
            claim = claims.enter_context(socket.socket(socket.AF_UNIX))
            try:
                claim.bind(f"\0gradatim-gpu-{name}")
            except OSError:
                continue
            claimed.append(index)
            if len(claimed) == count:
                _held.enter_context(claims.pop_all())
                return claimed
    return []
