"""Chooses the device and the precision, for training and for the neural scorers."""

import json
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import torch

from gradatim.scoring.errors import InputError
from gradatim.scoring.hardware.devices import nvidia_cards
from gradatim.scoring.hardware.gpu_claims import claim_gpus

DTYPES = {"bf16": torch.bfloat16, "fp16": torch.float16, "float32": torch.float32}
# What a job claims of a card when it has no estimate of its own. Its batches are sized to fit.
USUAL_GIGABYTES = 8
# Cards before Volta have no tensor cores, and gain nothing from fp16.
FIRST_FP16_GENERATION = 7


@dataclass(frozen=True)
class Hardware:
    device: torch.device
    precision: str = "float32"

    @classmethod
    def choose(
        cls, device: str, precision: str, gigabytes: int = USUAL_GIGABYTES, wait: bool = True
    ) -> "Hardware":
        """On CUDA it claims `gigabytes` of a card, and by default waits until they are free."""
        if device == "mps" and not torch.backends.mps.is_available():
            raise InputError("`device` is mps, but PyTorch finds no Apple GPU.")
        if device in ("auto", "cuda"):
            fault = _start_cuda(gigabytes, wait)
            if fault and device == "cuda":
                raise InputError(f"`device` is cuda, but {fault}.")
            if fault and nvidia_cards():
                print(f"Warning: using the CPU. There is a GPU, but {fault}.", file=sys.stderr)
            device = "cpu" if fault else "cuda"
        # Sharp attention underflows into denormal numbers, which a CPU handles very slowly.
        torch.set_flush_denormal(True)
        return cls(torch.device(device), _fastest(device) if precision == "auto" else precision)

    @property
    def dtype(self) -> torch.dtype:
        return DTYPES[self.precision]

    @property
    def kind(self) -> str:
        """`cpu` or `gpu`, which want batches of very different sizes."""
        return kind_of(self.device)

    def autocast(self) -> torch.autocast:
        """Runs matrix products in the chosen precision, while the weights stay float32."""
        is_reduced = self.precision != "float32"
        return torch.autocast(self.device.type, self.dtype if is_reduced else None, is_reduced)

    def describe(self) -> dict[str, str | int]:
        kind = self.device.type
        return {
            "device": torch.cuda.get_device_name() if kind == "cuda" else kind.upper(),
            "processor": str(torch.cpu.get_capabilities().get("cpu_name")),
            "precision": self.precision,
            "threads": torch.get_num_threads(),
        }


def kind_of(device: torch.device) -> str:
    return "cpu" if device.type == "cpu" else "gpu"


def _start_cuda(gigabytes: int, wait: bool) -> str | None:
    """Makes a card this process's own. Returns the reason if that cannot be done."""
    if not torch.cuda.is_available():
        if not torch.backends.cuda.is_built():
            return "this is the CPU build of PyTorch"
        return f"PyTorch finds no device with a driver for CUDA {torch.version.cuda}"
    torch.cuda.set_device(_own_gpu(gigabytes, wait))
    try:
        torch.ones(1, device="cuda").add_(1).item()
    except RuntimeError as error:  # as on a card that is too old for this build of PyTorch
        return f"PyTorch cannot run on it: {str(error).splitlines()[0]}"
    # cuDNN plans its attention anew for each shape, and search has a new shape at each step.
    torch.backends.cuda.enable_cudnn_sdp(False)
    return None


def _own_gpu(gigabytes: int, wait: bool) -> int:
    """The index of this process's card. One of several processes uses what its launcher claimed."""
    if "LOCAL_RANK" not in os.environ:
        return claim_gpus(1, gigabytes, wait)[0]
    rank, claimed = int(os.environ["LOCAL_RANK"]), os.environ.get("GRADATIM_GPUS")
    return int(json.loads(claimed)[rank]) if claimed else rank


def _fastest(device: str) -> str:
    """The precision for `auto`. Emulated bf16 is far slower than float32, so only real support counts."""
    if device == "cuda":
        if torch.cuda.is_bf16_supported(including_emulation=False):
            return "bf16"
        card = torch.cuda.get_device_properties(torch.cuda.current_device())
        return "fp16" if card.major >= FIRST_FP16_GENERATION else "float32"
    capabilities = torch.cpu.get_capabilities()
    has_bf16 = capabilities.get("avx512_bf16") or capabilities.get("amx_bf16")
    return "bf16" if device == "cpu" and has_bf16 else "float32"


def within_memory[Item, Result](
    work: Callable[[Sequence[Item]], Result], batch: Sequence[Item]
) -> Iterator[Result]:
    """Yields `work(batch)`. If the device's memory runs out, it yields that of each half instead."""
    try:
        result = work(batch)
    except torch.OutOfMemoryError:
        if len(batch) == 1:
            raise InputError(
                "one sentence does not fit in the GPU's memory. Use a smaller model, or `device: cpu`."
            ) from None
    else:
        yield result
        return
    # Outside the handler, whose traceback holds on to the failed attempt's tensors.
    middle = len(batch) // 2
    yield from within_memory(work, batch[:middle])
    yield from within_memory(work, batch[middle:])
