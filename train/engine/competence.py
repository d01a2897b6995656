"""Settles a run's pacing, and works out the competence that a model has earned."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from gradatim.scoring.curriculum.pacing import Pacing, curriculum_length, root_competence
from gradatim.scoring.errors import InputError
from gradatim.train.models.model import Model

# A pacing that follows the model admits everything by this share of the run, at the latest.
DEADLINE = 0.8
LOOKS_A_RUN = 50
# Liu et al. (2020): competence is 1 once the embeddings have grown by this many times their norm.
NORM_GROWTH = 2.5
Record = Mapping[str, Any]


def _length_from(baseline: Record) -> int:
    curve = baseline["curve"]
    return curriculum_length([p["step"] for p in curve], [p["dev_bleu"] for p in curve])


def settled(pacing: Pacing, last_step: int, baseline: Record | None) -> Pacing:
    """With its T."""
    if pacing.steps is not None:
        return pacing
    if pacing.initial == pacing.final:
        return replace(pacing, steps=1)
    if pacing.follows != "time":
        return replace(pacing, steps=math.ceil(DEADLINE * last_step))
    return replace(pacing, steps=_length_from(baseline) if baseline else math.ceil(last_step / 2))


def follower(
    pacing: Pacing, model: Model, probe_loss: Callable[[], float], baseline: Record | None
) -> Callable[[], float] | None:
    """What gives the competence that the model has earned. `model` must be untrained yet."""
    if pacing.follows == "time":
        return None
    if pacing.follows == "norm":
        weight = model.embedding.weight.detach()
        first = weight.norm().item()
        return lambda: root_competence(
            (weight.norm().item() - first) / (NORM_GROWTH * first), pacing.initial, power=2
        )
    if baseline is None:
        raise InputError("`perplexity` pacing needs a baseline run, which sets its goal.")
    steps, losses = (
        [point[name] for point in baseline["curve"]] for name in ("step", "probe_loss")
    )
    goal = float(np.interp(_length_from(baseline), steps, losses))
    return lambda: math.exp(min(0.0, goal - probe_loss()))
