"""Chooses the device and the precision, for training and for the neural scorers."""

import json
import os
from dataclasses import dataclass

import torch

from scoring.errors import InputError
from scoring.gpus import claim_gpus


def uses_cuda(device: str) -> bool:
    cuda = device != "cpu" and torch.cuda.is_available()
    if device == "cuda" and not cuda:
        raise InputError("`device` is cuda, but PyTorch finds no CUDA device.")
    return cuda


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    bf16: bool

    @classmethod
    def choose(cls, device: str, precision: str) -> "Hardware":
        if cuda := uses_cuda(device):
            torch.cuda.set_device(_own_gpu())
        bf16 = _has_bf16(cuda) if precision == "auto" else precision == "bf16"
        # Sharp attention underflows into denormal numbers, which a CPU handles very slowly.
        torch.set_flush_denormal(True)
        return cls(torch.device("cuda" if cuda else "cpu"), bf16)

    @property
    def dtype(self) -> torch.dtype:
        return torch.bfloat16 if self.bf16 else torch.float32

    def autocast(self) -> torch.autocast:
        """Matrix products run in bf16; weights stay float32."""
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16)

    def describe(self) -> dict[str, str | int]:
        name = torch.cuda.get_device_name() if self.device.type == "cuda" else "CPU"
        return {
            "device": name,
            "processor": str(torch.cpu.get_capabilities().get("cpu_name")),
            "precision": "bf16" if self.bf16 else "float32",
            "threads": torch.get_num_threads(),
        }


def _own_gpu() -> int:
    """Of several processes, this one's share of what its launcher has claimed."""
    if "LOCAL_RANK" not in os.environ:
        return claim_gpus(1)[0]
    rank, claimed = int(os.environ["LOCAL_RANK"]), os.environ.get("GRADATIM_GPUS")
    return int(json.loads(claimed)[rank]) if claimed else rank


def _has_bf16(cuda: bool) -> bool:
    """Emulated bf16 is many times slower than float32, so only real support counts."""
    if cuda:
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))
