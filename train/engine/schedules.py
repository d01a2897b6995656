"""Learning-rate schedules."""

import math

from gradatim.train.settings import TrainSettings


def rate_factor(step: int, steps: int, settings: TrainSettings) -> float:
    """The share of the peak rate at update `step` of `steps`, counted from 0. All rise linearly."""
    warmup = max(1.0, settings.warmup_steps or settings.warmup * steps)
    left = min(1.0, (steps - step) / max(1.0, settings.decay * steps))
    falling = {
        "linear": left,
        "cosine": (1 - math.cos(math.pi * left)) / 2,
        "constant": 1.0,
        "noam": math.sqrt(warmup / (step + 1)),
    }
    return min((step + 1) / warmup, falling[settings.schedule])
