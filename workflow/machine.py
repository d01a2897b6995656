"""What this machine has to offer, found without importing torch."""

import math
import os
import shutil
import subprocess
from functools import cache
from importlib.metadata import version
from itertools import takewhile
from pathlib import Path

# A cluster's job reads the Snakefile again, and must choose the preset that its submitter chose.
SUBMITTERS_GPUS = "GRADATIM_SUBMITTERS_GPUS"


def available_cpus() -> int:
    """The CPUs that this process may really use, under its affinity and its container's quota."""
    cpus = os.process_cpu_count() or 1
    limit = Path("/sys/fs/cgroup/cpu.max")
    quota, period = limit.read_text().split() if limit.is_file() else ("max", "1")
    return cpus if quota == "max" else min(cpus, math.ceil(int(quota) / int(period)))


@cache
def available_gpus() -> int:
    if SUBMITTERS_GPUS in os.environ:
        return int(os.environ[SUBMITTERS_GPUS])
    program = shutil.which("nvidia-smi")
    if program is None or version("torch").endswith("+cpu"):
        return 0
    listing = subprocess.run([program, "-L"], capture_output=True, text=True).stdout
    present = sum(line.startswith("GPU ") for line in listing.splitlines())
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is None:
        return present
    # CUDA stops reading the list at its first invalid entry, such as -1.
    named = takewhile(lambda name: name.strip()[:1].isalnum(), visible.split(","))
    return min(present, len(list(named)))


def gpus_for(device: str, processes: int = 1) -> int:
    """A job's `gpu` resource. With `cuda`, the GPUs may be on a cluster's other machines."""
    return processes if device == "cuda" or (device == "auto" and available_gpus()) else 0
