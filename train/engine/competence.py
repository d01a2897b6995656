"""The competence that a model has earned, for the pacings that follow the model."""

import math
from collections.abc import Callable

import numpy as np

from gradatim.scoring.curriculum.pacing import Pacing, root_competence
from gradatim.scoring.errors import InputError
from gradatim.train.engine.identity import Record, baseline_curriculum_length
from gradatim.train.models.model import Model

LOOKS_A_RUN = 50
# Liu et al. (2020): competence is 1 once the embeddings have grown by this many times their norm.
NORM_GROWTH = 2.5


def earned_competence(
    pacing: Pacing, model: Model, probe_loss: Callable[[], float], baseline: Record | None
) -> Callable[[], float] | None:
    """Returns a function that gives the competence earned so far. `model` must still be untrained."""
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
    goal = float(np.interp(baseline_curriculum_length(baseline), steps, losses))
    return lambda: math.exp(min(0.0, goal - probe_loss()))
