"""Starts a run's processes on this machine, through torchrun."""

import json
import os
import sys
from dataclasses import asdict
from pathlib import Path

import torch

from scoring.curriculum.pacing import Pacing
from scoring.errors import InputError
from scoring.gpus import claim_gpus
from scoring.hardware import uses_cuda
from train.settings import TrainSettings


def launch(
    shards: Path,
    folder: Path,
    settings: TrainSettings,
    pacing: Pacing,
    seed: int,
    baseline: Path | None,
    label: str,
    tensorboard: bool,
) -> None:
    from torch.distributed import run as torchrun  # slow to import
    from torch.distributed.elastic.multiprocessing import api, errors

    environment = {
        "OMP_NUM_THREADS": str(max(1, torch.get_num_threads() // settings.processes)),
        # The processes find this package, and not a train.py in the user's folder.
        "PYTHONSAFEPATH": "1",
        "PYTHONPATH": os.pathsep.join(filter(None, [str(Path(__file__).parents[1]), *sys.path])),
        # Gradients go over loopback, whatever the host name resolves to.
        **dict.fromkeys(["GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME"], "lo"),
    }
    if uses_cuda(settings.device):
        environment["GRADATIM_GPUS"] = json.dumps(claim_gpus(settings.processes))
    arguments = {
        "train": json.dumps(asdict(settings)),
        "pacing": json.dumps(asdict(pacing)),
        "seed": seed,
        "baseline": baseline,
        "label": label,
    }
    before = dict(os.environ)
    os.environ.update(environment)
    try:
        torchrun.main(
            [
                *("--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"),
                *(f"--nproc-per-node={settings.processes}", "--module", "--", "train"),
                *(str(shards.absolute()), str(folder.absolute())),
                *(f"--{name}={value}" for name, value in arguments.items() if value is not None),
                *["--tensorboard"] * tensorboard,
            ]
        )
    except errors.ChildFailedError:
        raise InputError(f"{label}: a training process failed. Its message is above.") from None
    except api.SignalException:
        raise KeyboardInterrupt from None
    finally:
        os.environ.clear()
        os.environ.update(before)
