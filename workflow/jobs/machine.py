"""What this machine has to offer, found without importing torch."""

import math
import os
from pathlib import Path

from gradatim.scoring.hardware.devices import nvidia_cards


def available_cpus() -> int:
    """The CPUs that this process may really use, under its affinity and its container's quota."""
    cpus = os.process_cpu_count() or 1
    limit = Path("/sys/fs/cgroup/cpu.max")
    quota, period = limit.read_text().split() if limit.is_file() else ("max", "1")
    return cpus if quota == "max" else min(cpus, math.ceil(int(quota) / int(period)))


def gpus_for(device: str, processes: int = 1) -> int:
    """A job's `gpu` resource. With `cuda`, the GPUs may be on a cluster's other machines."""
    return processes if device == "cuda" or (device == "auto" and nvidia_cards()) else 0
