"""Difficulty bins, and an OpusTrainer configuration that admits one more at each stage.

OpusTrainer ends a stage only when some dataset has been read whole, and a whole bin would make the
stages far too long. So each stage also mixes in a `timer`: a draw from its bins, of just the length
that ends the stage when the pacing says.
"""

from bisect import bisect_left
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from gradatim.scoring.curriculum.pacing import Pacing
from gradatim.scoring.curriculum.sampler import Sampler, admitted_rows
from gradatim.scoring.curriculum.sentences import Rows
from gradatim.scoring.exports.paced import STEP_LINES, Lines
from gradatim.scoring.storage.files import atomic_path, write_text

# OpusTrainer reads int(batch size * weight) lines of each dataset in turn; it needs no total of 1.
BIN_WEIGHT, TIMER_WEIGHT = 1.0, 0.1


def write_opustrainer(
    text: Path, folder: Path, pacing: str, initial: float, ramp: float, seed: int, bins: int
) -> None:
    """Writes the bins and stages.yml. `text` is the pairs as TSV, easiest first."""
    lines = Lines(text)
    curve = Pacing.for_export(pacing, initial, steps=max(1, round(ramp * len(lines))))
    kept = admitted_rows(len(lines), curve.final)
    bins = min(bins, kept)
    ends = [kept * number // bins for number in range(bins + 1)]
    names = [f"bin-{number:0{len(str(bins))}}" for number in range(1, bins + 1)]
    for name, (start, end) in zip(names, pairwise(ends), strict=True):
        _write(lines, np.arange(start, end), folder / f"{name}.tsv")

    stages, datasets, served = {}, list(names), 0
    for admitted in range(1, bins):
        # The next bin comes in when competence reaches its middle.
        middle = curve.final * (admitted + 0.5) / bins
        until = bisect_left(range(curve.steps or 0), middle, key=curve.competence)
        timed = round((until - served) * TIMER_WEIGHT / (TIMER_WEIGHT + admitted * BIN_WEIGHT))
        if timed:
            timer, served = names[admitted - 1].replace("bin", "timer"), until
            draw = next(Sampler(ends[admitted], Pacing(), timed, seed + admitted))
            _write(lines, draw.rows, folder / f"{timer}.tsv")
            datasets.append(timer)
            stages[f"easiest-{admitted}"] = [
                *_mix(names[:admitted]),
                f"{timer} {TIMER_WEIGHT}",
                f"until {timer} 1",
            ]
    stages["all"] = [*_mix(names), f"until {names[0]} inf"]
    config: dict[str, Any] = {
        "datasets": {name: f"{name}.tsv" for name in datasets},
        "stages": list(stages),
        **stages,
        "seed": seed,
        "num_fields": 2,
    }
    write_text(folder / "stages.yml", yaml.safe_dump(config, sort_keys=False))


def _mix(bins: list[str]) -> list[str]:
    return [f"{name} {BIN_WEIGHT}" for name in bins]


def _write(lines: Lines, rows: Rows, path: Path) -> None:
    with atomic_path(path) as scratch, scratch.open("wb") as stream:
        for start in range(0, len(rows), STEP_LINES):
            lines.write(rows[start : start + STEP_LINES], stream)
