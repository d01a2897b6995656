"""Competence over time, after Platanios et al. (2019)."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Literal

from gradatim.scoring.errors import InputError, check_type, unknown

PACINGS: dict[str, dict[str, Any]] = {
    "linear": {"power": 1.0},
    "sqrt": {"power": 2.0},
    "perplexity": {"follows": "perplexity"},
    "norm": {"follows": "norm"},
}
_ROOT = re.compile(r"root-?([1-9]\d?)(?:-(\d+))?")
_STOPPING_SHORT = re.compile(r"(?:keep|(linear|sqrt|root[-\d]+)-to)-([1-9]\d?)")
KEEP_AUTO = "keep-auto"
INITIAL_COMPETENCE = 0.01
# Below this dev BLEU a baseline's curve is noise, and says nothing about T.
LEARNED_NOTHING_BLEU = 1.0
BASELINE_SHARE = 0.9


@dataclass(frozen=True)
class Pacing:
    """Root pacing. The default admits everything from the start: it is the baseline.

    `steps` is T; a training run works it out if it is None. For a pacing that `follows` the model,
    this curve is the floor that makes sure of reaching 1. Pairs above `final` are never admitted.
    """

    power: float = 1.0
    initial: float = 1.0
    steps: int | None = None
    follows: Literal["time", "perplexity", "norm"] = "time"
    final: float = 1.0

    def __post_init__(self) -> None:
        for field in fields(self):
            check_type(field.name, getattr(self, field.name), field.type)
        if not 0 < self.initial <= self.final <= 1:
            raise ValueError("`initial` must be above 0 and at most `final`, which is at most 1")
        if not 0 < self.power < 100 or (self.steps is not None and self.steps < 1):
            raise ValueError("`power` must be above 0 and below 100, and `steps` 1 or more")

    @classmethod
    def named(cls, name: str, initial: float, steps: int | None) -> "Pacing":
        if name == KEEP_AUTO:
            raise InputError(f"{name} trains trial runs, so only a report can use it. Try keep-80.")
        if short := _STOPPING_SHORT.fullmatch(name):
            rising, final = cls.named(short[1] or "linear", initial, steps), int(short[2]) / 100
            if not short[1] or initial >= final:
                return cls(initial=final, steps=1, final=final)
            return replace(rising, final=final)
        root = _ROOT.fullmatch(name)
        if name not in PACINGS and not root:
            known = [*PACINGS, "root-3", "sqrt-to-80", "keep-80", KEEP_AUTO]
            raise InputError(
                f"{unknown('pacing', name, known)} root-P takes any power; root-1-5 is 1.5. "
                "A percentage is from 1 to 99."
            )
        if not 0 < initial <= 1:
            raise InputError(f"`initial` must be above 0 and at most 1, not {initial}.")
        shape = {"power": float(f"{root[1]}.{root[2] or 0}")} if root else PACINGS[name]
        return cls(initial=initial, steps=steps, **shape)

    @classmethod
    def for_export(cls, name: str, initial: float, steps: int) -> "Pacing":
        pacing = cls.named(name, initial, steps)
        if pacing.follows != "time":
            raise InputError(
                f"`{name}` pacing follows a model, which only gradatim's own trainer can watch. "
                "Use linear, sqrt or root-P."
            )
        return pacing

    def within(self, share: float) -> "Pacing":
        """The same curve over only the easiest `share` of the pairs."""
        return replace(self, initial=self.initial * share, final=self.final * share)

    def competence(self, step: int) -> float:
        """The share of the corpus admitted after `step` updates."""
        if self.steps is None or step >= self.steps:
            return self.final
        if step == 0:
            return self.initial
        return root_competence(step / self.steps, self.initial, self.power, self.final)


def root_competence(progress: float, initial: float, power: float, final: float = 1.0) -> float:
    """Returns the competence, which rises from `initial` to `final` as `progress` goes from 0 to 1."""
    start, end = initial**power, final**power
    return min(final, float((max(0.0, progress) * (end - start) + start) ** (1 / power)))


def first_reach(times: Sequence[float], scores: Sequence[float], goal: float) -> float | None:
    """Returns the time at which a curve from (0, 0) first reaches `goal`, interpolating between points."""
    last_time, last_score = 0.0, 0.0
    if goal <= last_score:
        return last_time
    for time, score in zip(times, scores, strict=True):
        if score >= goal:
            return last_time + (time - last_time) * (goal - last_score) / (score - last_score)
        last_time, last_score = time, score
    return None


def curriculum_length(steps: Sequence[int], dev_bleu: Sequence[float]) -> int:
    """T: the updates that a baseline took to reach 90% of its final dev BLEU."""
    reached = first_reach(steps, dev_bleu, BASELINE_SHARE * dev_bleu[-1])
    if reached is None or dev_bleu[-1] < LEARNED_NOTHING_BLEU:
        reached = steps[-1] / 2
    return max(1, round(reached))
