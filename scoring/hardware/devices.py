"""The devices and precisions that settings may name, and the cards on this machine. It loads no torch."""

import os
import shutil
import subprocess
from functools import cache
from itertools import takewhile
from typing import Literal

Device = Literal["auto", "cpu", "cuda", "mps"]
Precision = Literal["auto", "bf16", "fp16", "float32"]


@cache
def nvidia_cards() -> int:
    """How many cards the driver shows to this process. PyTorch may still be unable to use them."""
    if (program := shutil.which("nvidia-smi")) is None:
        return 0
    listing = subprocess.run([program, "-L"], capture_output=True, text=True).stdout
    present = sum(line.startswith("GPU ") for line in listing.splitlines())
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is None:
        return present
    # CUDA stops reading the list at its first invalid entry, such as -1.
    named = takewhile(lambda name: name.strip()[:1].isalnum(), visible.split(","))
    return min(present, len(list(named)))
