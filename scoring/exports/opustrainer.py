"""Difficulty bins, and an OpusTrainer configuration whose stages each mix the bins that are admitted.

OpusTrainer ends a stage only when some dataset has been read whole, and a whole bin would make the
stages far too long. So each stage also mixes in a `timer`: a draw from its bins, of just the length
that ends the stage when the pacing says.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from gradatim.scoring.curriculum.pacing import Pacing
from gradatim.scoring.curriculum.sampler import Sampler
from gradatim.scoring.curriculum.sentences import Rows
from gradatim.scoring.exports.lines import Lines, opened_lines
from gradatim.scoring.exports.paced import LEAST_STEPS, STEP_LINES, epoch_lines
from gradatim.scoring.storage.files import atomic_path, write_text

# OpusTrainer reads int(batch size * weight) lines of each dataset in turn; it needs no total of 1.
BIN_WEIGHT, TIMER_WEIGHT = 1.0, 0.1


def write_opustrainer(
    text: Path, folder: Path, pacing: str, initial: float, ramp: float, seed: int, bins: int
) -> None:
    """Writes the bins and stages.yml. `text` is the pairs as TSV, easiest first."""
    with opened_lines(text) as lines:
        kept = epoch_lines(len(lines), pacing, initial)
        ramp_lines = max(1, round(ramp * kept))
        curve = Pacing.for_export(pacing, initial, steps=ramp_lines)
        bins = min(_bin_count(curve, bins), kept)
        ends = [kept * number // bins for number in range(bins + 1)]
        names = [f"bin-{number:0{len(str(bins))}}" for number in range(1, bins + 1)]
        for name, (start, end) in zip(names, pairwise(ends), strict=True):
            _write(lines, np.arange(start, end), folder / f"{name}.tsv")

        admitted_at = _admitted_bins(curve, bins)
        stages, timers, served = {}, [], 0
        for number, (admitted, until) in enumerate(_stages(admitted_at, ramp_lines), 1):
            timer_share = TIMER_WEIGHT / (TIMER_WEIGHT + len(admitted) * BIN_WEIGHT)
            if timed := round((until - served) * timer_share):
                timer, served = f"timer-{number:0{len(str(bins))}}", until
                first, end = ends[admitted.start], ends[admitted.stop]
                draw = next(Sampler(end - first, Pacing(), timed, seed + number))
                _write(lines, first + draw.rows, folder / f"{timer}.tsv")
                timers.append(timer)
                mix = [*_mix(names, admitted), f"{timer} {TIMER_WEIGHT}"]
                stages[f"stage-{number}"] = [*mix, f"until {timer} 1"]
    last = admitted_at(ramp_lines)
    stages["last"] = [*_mix(names, last), f"until {names[last.start]} inf"]
    config: dict[str, Any] = {
        "datasets": {name: f"{name}.tsv" for name in names + timers},
        "stages": list(stages),
        **stages,
        "seed": seed,
        "num_fields": 2,
    }
    write_text(folder / "stages.yml", yaml.safe_dump(config, sort_keys=False))


def _bin_count(curve: Pacing, wanted: int) -> int:
    """Returns the pacing's own number of bins, or enough that a shrinking one ends on a bin's edge."""
    if curve.final >= curve.initial:
        return curve.bins or wanted
    fewest = 100 // math.gcd(100, round(100 * curve.final))
    return fewest * math.ceil(wanted / fewest)


def _admitted_bins(curve: Pacing, bins: int) -> Callable[[int], range]:
    """Returns a function from a line's number to the bins whose middles are in its window."""
    windows, scale = curve.windows(), bins / max(curve.initial, curve.final)

    def admitted(line: int) -> range:
        low, high = (percentile * scale for percentile in windows(line))
        nearest = int((low + high) / 2)
        return range(int(low + 0.5), int(high + 0.5)) or range(nearest, nearest + 1)

    return admitted


def _stages(admitted_at: Callable[[int], range], ramp_lines: int) -> Iterator[tuple[range, int]]:
    """Yields the bins of each stage that ends within the ramp, and the line at which it ends."""
    admitted = admitted_at(0)

    def has_changed(line: int) -> bool:
        return admitted_at(line) != admitted

    for start, end in pairwise(ramp_lines * step // LEAST_STEPS for step in range(LEAST_STEPS + 1)):
        while has_changed(end):
            start += bisect_left(range(start, end), True, key=has_changed)
            yield admitted, start
            admitted = admitted_at(start)


def _mix(names: list[str], admitted: range) -> list[str]:
    return [f"{names[number]} {BIN_WEIGHT}" for number in admitted]


def _write(lines: Lines, rows: Rows, path: Path) -> None:
    with atomic_path(path) as scratch, scratch.open("wb") as stream:
        for start in range(0, len(rows), STEP_LINES):
            lines.write(rows[start : start + STEP_LINES], stream)
