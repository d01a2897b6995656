"""Competence over time, after Platanios et al. (2019)."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Literal

from gradatim.scoring.curriculum.own_pacing import Window, checked_windows, function_file
from gradatim.scoring.errors import InputError, check_type, unknown

PACINGS: dict[str, dict[str, Any]] = {
    "linear": {"power": 1.0},
    "sqrt": {"power": 2.0},
    "perplexity": {"follows": "perplexity"},
    "norm": {"follows": "norm"},
}
_ROOT = re.compile(r"root-?(0|[1-9]\d?)(?:-(\d+))?")
_SHRINKING = re.compile(r"shrink-to-([1-9]\d?)")
_BINNED = re.compile(r"steps-([2-9]|[1-9]\d|100)")
_STOPPING_SHORT = re.compile(r"(?:keep|(linear|sqrt|root[-\d]+)-to)-([1-9]\d?)")
KEEP_AUTO = "keep-auto"
INITIAL_COMPETENCE = 0.01
# Below this dev BLEU a baseline's curve is noise, and says nothing about T.
LEARNED_NOTHING_BLEU = 1.0
BASELINE_SHARE = 0.9


@dataclass(frozen=True)
class Pacing:
    """Competence goes from `initial` to `final`, up or down. The default is the baseline's.

    `steps` is T; a training run works it out if it is None. For a pacing that `follows` the model,
    this curve is the floor that makes sure of reaching 1.
    """

    power: float = 1.0  # of the root; at 0, competence changes by the same factor at each update
    initial: float = 1.0
    steps: int | None = None
    follows: Literal["time", "perplexity", "norm"] = "time"
    final: float = 1.0
    bins: int | None = None  # competence takes only this many values, evenly spaced
    # A user's function, as in `pacings.py:band`, in place of the curve. `final` scales its windows.
    function: str | None = None
    digest: str | None = None  # of the function's windows in one run, which works it out

    def __post_init__(self) -> None:
        for field in fields(self):
            check_type(field.name, getattr(self, field.name), field.type)
        if not (0 < self.initial <= 1 and 0 < self.final <= 1):
            raise ValueError("`initial` must be above 0 and at most 1, and so must `final`")
        if not 0 <= self.power < 100 or (self.steps is not None and self.steps < 1):
            raise ValueError("`power` must be 0 or more and below 100, and `steps` 1 or more")
        if self.bins is not None and self.bins < 2:
            raise ValueError("`bins` must be 2 or more")
        if self.follows != "time" and (self.initial > self.final or self.function):
            raise ValueError("a pacing that `follows` the model cannot shrink or have a `function`")

    @classmethod
    def named(cls, name: str, initial: float, steps: int | None) -> "Pacing":
        """Returns the built-in pacing of that name, or the user's function, as in `pacings.py:band`."""
        if name == KEEP_AUTO:
            raise InputError(f"{name} trains trial runs, so only a report can use it. Try keep-80.")
        if ":" in name:
            function_file(name)
            return cls(steps=steps, function=name)
        if shrinking := _SHRINKING.fullmatch(name):
            return cls(power=0.0, steps=steps, final=int(shrinking[1]) / 100)
        if binned := _BINNED.fullmatch(name):
            return cls(initial=1 / int(binned[1]), steps=steps, bins=int(binned[1]))
        if short := _STOPPING_SHORT.fullmatch(name):
            rising, final = cls.named(short[1] or "linear", initial, steps), int(short[2]) / 100
            if not short[1] or initial >= final:
                return cls(initial=final, steps=1, final=final)
            return replace(rising, final=final)
        root = _ROOT.fullmatch(name)
        power = float(f"{root[1]}.{root[2] or 0}") if root else 0
        if name not in PACINGS and not 0 < power < 100:
            known = [
                *PACINGS,
                "root-3",
                "sqrt-to-80",
                "keep-80",
                KEEP_AUTO,
                "shrink-to-10",
                "steps-5",
            ]
            raise InputError(
                f"{unknown('pacing', name, known)} A power is above 0 and below 100; root-0-5 is "
                "0.5. A percentage is from 1 to 99, and a number of steps from 2 to 100."
            )
        if not 0 < initial <= 1:
            raise InputError(f"`initial` must be above 0 and at most 1, not {initial}.")
        return cls(initial=initial, steps=steps, **PACINGS.get(name, {"power": power}))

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

    def files(self) -> list[Path]:
        """The user's files that the pacing reads."""
        return [function_file(self.function)] if self.function else []

    def windows(self) -> Callable[[int], Window]:
        """Returns the function from an update, counted from 0, to the percentiles that it admits."""
        if not self.function:
            return lambda step: (0.0, self.competence(step))
        own = checked_windows(self.function, self.steps or 1)

        def scaled(step: int) -> Window:
            low, high = own(step)
            return low * self.final, high * self.final

        return scaled

    def competence(self, step: int) -> float:
        """The share of the corpus that the curve admits after `step` updates."""
        if self.steps is None or step >= self.steps:
            return self.final
        if self.bins:
            rises = step * (self.bins - 1) // self.steps / (self.bins - 1)
            # The margin keeps a bin's last pair from being lost to a rounding error.
            return self.initial + rises * (self.final - self.initial) + 1e-12
        if step == 0:
            return self.initial
        return root_competence(step / self.steps, self.initial, self.power, self.final)


def root_competence(progress: float, initial: float, power: float, final: float = 1.0) -> float:
    """Returns the competence, which goes from `initial` to `final` as `progress` goes from 0 to 1."""
    progress = min(1.0, max(0.0, progress))
    if power == 0:
        return float(initial * (final / initial) ** progress)
    start, end = initial**power, final**power
    return min(max(initial, final), float((progress * (end - start) + start) ** (1 / power)))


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
