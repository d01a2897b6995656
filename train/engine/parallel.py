"""Data parallelism. Every process draws the same update, and takes its share of it.

Gradients are summed once, after the backward pass. PyTorch's DistributedDataParallel class sums
them during it, and one process that retried a batch for lack of memory would hang the others.
"""

import os
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

import torch
from torch import Tensor, distributed

# The others wait while the first process decodes dev.
PATIENCE = timedelta(hours=2)
# Set by `launch`: its process id, and the file through which its processes meet.
LAUNCHER, RENDEZVOUS = "GRADATIM_LAUNCHER", "GRADATIM_RENDEZVOUS"


def is_launched() -> bool:
    """Whether this process was started by `launch`, or by the user's own torchrun."""
    return LAUNCHER in os.environ or "TORCHELASTIC_RUN_ID" in os.environ


def _end_with_launcher(launcher: int) -> None:
    """Ends this process when its launcher ends, since a killed launcher cannot stop it."""
    while os.getppid() == launcher:
        time.sleep(0.2)
    os._exit(1)


@dataclass(frozen=True)
class ProcessGroup:
    rank: int = 0
    size: int = 1

    @classmethod
    def join(cls, device: torch.device) -> "ProcessGroup":
        """Joins the processes that were started together, or makes a group of this one alone."""
        if not is_launched() or os.environ["WORLD_SIZE"] == "1":
            return cls()
        launcher = int(os.environ.get(LAUNCHER, os.getppid()))
        threading.Thread(target=_end_with_launcher, args=[launcher], daemon=True).start()
        group, path = (
            cls(int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])),
            os.getenv(RENDEZVOUS),
        )
        backend = "cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo"
        store = distributed.FileStore(path, group.size) if path else None  # type: ignore[attr-defined]
        distributed.init_process_group(backend, None, PATIENCE, group.size, group.rank, store)
        return group

    @property
    def is_main(self) -> bool:
        return self.rank == 0

    def all_reduce(self, loss: Tensor, parameters: Sequence[Tensor]) -> Tensor:
        """Gives each process the sum of all their gradients, and of their losses."""
        if self.size == 1:
            return loss
        # In a very small update a process may have had no pair.
        gradients = [torch.zeros_like(p) if p.grad is None else p.grad for p in parameters]
        flat = torch.cat([*(gradient.flatten() for gradient in gradients), loss[None]])
        distributed.all_reduce(flat)
        parts = flat[:-1].split([parameter.numel() for parameter in parameters])
        for parameter, part in zip(parameters, parts, strict=True):
            parameter.grad = part.view_as(parameter)
        return flat[-1].clone()

    def broadcast[Value](self, value: Value) -> Value:
        """Returns the main process's value, in every process."""
        values = [value]
        if self.size > 1:
            distributed.broadcast_object_list(values, device=torch.device("cpu"))
        return values[0]

    def close(self) -> None:
        if self.size > 1:
            distributed.barrier()
            distributed.destroy_process_group()
