"""How fast does `base` train, beside a plain PyTorch trainer of its shape?"""

import time
from dataclasses import replace

import torch
from torch import profiler

from benchmarks.gpu.plain_trainer import BATCHES, PlainTrainer
from benchmarks.gpu.setup import Result, Setup, peak_gigabytes, wait_for
from gradatim.scoring.curriculum.shard_folder import ShardFolder
from gradatim.scoring.hardware.selection import Hardware
from gradatim.train.cost import gpu_gigabytes, training_flops
from gradatim.train.engine.loop import Trainer

# The warm-up takes the peer once through its batches, so that it meets no new shape when timed.
WARM_UP_UPDATES, TIMED_UPDATES, PROFILED_UPDATES = BATCHES + 1, 3 * BATCHES, 3
PROFILE_ROWS = 15


def check_speed(setup: Setup, is_plain: bool, compile: bool, cuda_graphs: bool = False) -> Result:
    hardware, vocabulary = setup.hardware(), max(setup.subwords().sizes())
    settings = setup.settings("base", dropout=0.0, cuda_graphs=cuda_graphs)
    settings = replace(settings, compile=compile and not setup.is_toy)
    warm_up, timed = (1, 2) if setup.is_toy else (WARM_UP_UPDATES, TIMED_UPDATES)
    trainer: Trainer | PlainTrainer
    if is_plain:
        pairs = ShardFolder(setup.shards).pairs().cut(settings.max_pieces)
        trainer = PlainTrainer(pairs, vocabulary, settings, hardware)
    else:
        trainer = setup.trainer(settings, hardware, warm_up + timed + PROFILED_UPDATES)

    def seconds_for(updates: int) -> float:
        started = time.perf_counter()
        for _ in range(updates):
            trainer.update()
        wait_for(hardware)
        return time.perf_counter() - started

    warm_up_seconds, before = seconds_for(warm_up), trainer.target_tokens()
    seconds = seconds_for(timed)
    speed, gigabytes = (trainer.target_tokens() - before) / seconds, peak_gigabytes(hardware)
    with profiler.profile() as profile:
        seconds_for(PROFILED_UPDATES)
    peak_flops = _peak_flops(hardware, 256 if setup.is_toy else 8192)
    return {
        "compiled": settings.compile,
        "parameters": sum(each.numel() for each in trainer.model.parameters()),
        "target_tokens_per_second": speed,
        "update_ms": 1000 * seconds / timed,
        "share_of_peak": training_flops(settings, vocabulary, speed) / peak_flops,
        "peak_teraflops": peak_flops / 1e12,
        "peak_gigabytes": gigabytes,
        "claimed_gigabytes": None if is_plain else gpu_gigabytes(settings, vocabulary),
        "warm_up_seconds": warm_up_seconds,
        "profile_ms": _costliest(profile),
    }


def _peak_flops(hardware: Hardware, size: int, repeats: int = 10) -> float:
    """The speed of one large matrix product."""
    matrix = torch.randn(size, size, device=hardware.device, dtype=hardware.dtype)
    for count in (2, repeats):
        wait_for(hardware)
        started = time.perf_counter()
        for _ in range(count):
            torch.mm(matrix, matrix)
    wait_for(hardware)
    return 2 * size**3 * repeats / (time.perf_counter() - started)


def _costliest(profile: profiler.profile) -> dict[str, dict[str, float]]:
    """On the host and on the device, the operations that take most milliseconds of an update."""
    found = {}
    for place, field in {"host": "self_cpu_time_total", "device": "self_device_time_total"}.items():
        times = sorted((getattr(event, field), event.key[:100]) for event in profile.key_averages())
        found[place] = {
            name: round(spent / 1000 / PROFILED_UPDATES, 3)
            for spent, name in times[::-1][:PROFILE_ROWS]
            if spent
        }
    return found
