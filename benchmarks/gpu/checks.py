"""The checks in their order, and how one is run."""

import json
import os
import sys
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch

from benchmarks.gpu.agreement import ARCHITECTURES, check_architecture
from benchmarks.gpu.networks import TIMED_SENTENCES, check_network
from benchmarks.gpu.results import check_base, check_sharing
from benchmarks.gpu.setup import Result, Setup
from benchmarks.gpu.speed import check_speed


def _describe(setup: Setup) -> Result:
    return {
        **setup.hardware().describe(),
        "torch": torch.__version__,
        "python": sys.version.split()[0],
    }


CHECKS: dict[str, Callable[[Setup], Result]] = {
    "machine": _describe,
    **{f"agreement/{name}": partial(check_architecture, name=name) for name in ARCHITECTURES},
    "agreement/cuda-graphs": partial(check_architecture, name="transformer", cuda_graphs=True),
    **{f"agreement/{kind}": partial(check_network, kind=kind) for kind in TIMED_SENTENCES},
    "speed/plain": partial(check_speed, is_plain=True, compile=False),
    "speed/ours": partial(check_speed, is_plain=False, compile=False),
    "speed/ours-graphs": partial(check_speed, is_plain=False, compile=False, cuda_graphs=True),
    "speed/compiled-plain": partial(check_speed, is_plain=True, compile=True),
    "speed/compiled-ours": partial(check_speed, is_plain=False, compile=True),
    "speed/compiled-ours-graphs": partial(
        check_speed, is_plain=False, compile=True, cuda_graphs=True
    ),
    "results/base": check_base,
    "results/six-tiny": check_sharing,
}


def run_check(name: str, setup: Setup, output: Path) -> None:
    """Runs in a process of its own, since a CUDA fault spoils all later work in its process."""
    os.setsid()  # so that its own processes can be stopped with it
    try:
        result = CHECKS[name](setup)
    except Exception:
        result = {"passed": False, "error": traceback.format_exc()}
    output.write_text(json.dumps(result))
