"""Starts a run's processes on this machine.

They find each other through a private file. torchrun would open a port for that, on every interface.
"""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from gradatim.scoring.curriculum.pacing import Pacing
from gradatim.scoring.curriculum.shard_folder import ShardFolder
from gradatim.scoring.errors import InputError
from gradatim.scoring.hardware.gpu_claims import claim_gpus
from gradatim.train.cost import gpu_gigabytes
from gradatim.train.data.subwords import Subwords
from gradatim.train.engine.parallel import LAUNCHER, RENDEZVOUS
from gradatim.train.settings import TrainSettings


def launch(
    shards: Path,
    folder: Path,
    settings: TrainSettings,
    pacing: Pacing,
    seed: int,
    baseline: Path | None,
    label: str,
    tensorboard: Path | None,
    start: Path | None,
) -> None:
    arguments = {
        "train": json.dumps(asdict(settings)),
        "pacing": json.dumps(asdict(pacing)),
        "seed": seed,
        "baseline": baseline,
        "label": label,
        "tensorboard-folder": tensorboard,
        "start-from": start,
    }
    # -P keeps the user's own files from shadowing libraries.
    command = [
        sys.executable,
        "-P",
        "-m",
        "gradatim.train",
        str(shards.absolute()),
        str(folder.absolute()),
    ]
    command += [f"--{name}={value}" for name, value in arguments.items() if value is not None]
    with TemporaryDirectory() as private, ThreadPoolExecutor(settings.processes) as pool:
        shared = {**_environment(settings, shards), RENDEZVOUS: f"{private}/store"}
        processes = [
            subprocess.Popen(command, env={**shared, "RANK": rank, "LOCAL_RANK": rank})
            for rank in map(str, range(settings.processes))
        ]
        try:
            endings = as_completed(pool.submit(process.wait) for process in processes)
            if any(ending.result() for ending in endings):
                raise InputError(f"{label}: a training process failed. Its message is above.")
        finally:
            for process in processes:
                process.kill()


def _environment(settings: TrainSettings, shards: Path) -> dict[str, str]:
    threads = str(max(1, torch.get_num_threads() // settings.processes))
    environment = {
        **os.environ,
        LAUNCHER: str(os.getpid()),
        "WORLD_SIZE": str(settings.processes),
        # Snakemake sets both to the whole job's threads, and PyTorch prefers the second.
        **dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS"], threads),
        "PYTHONPATH": os.pathsep.join(filter(None, [str(Path(__file__).parents[3]), *sys.path])),
        # Gradients go over loopback, whatever the host name resolves to.
        **dict.fromkeys(["GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME"], "lo"),
    }
    if settings.device in ("auto", "cuda") and torch.cuda.is_available():
        vocabulary = Subwords(*ShardFolder(shards).subword_models()).sizes()[-1]
        claimed = claim_gpus(settings.processes, gpu_gigabytes(settings, vocabulary))
        environment["GRADATIM_GPUS"] = json.dumps(claimed)
    return environment
