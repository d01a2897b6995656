"""`keep-auto`: short trial runs keep different shares of the pairs, and dev BLEU chooses among them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gradatim.scoring.storage.files import read_json

TRIAL_PERCENTS = (100, 90, 75, 60, 45, 30)
TRIAL_BUDGET = 0.25  # of a full run
Trials = Mapping[int, str]  # by the percentage kept, each trial's run.json


def trial_results(trials: Trials) -> list[dict[str, Any]]:
    """A row for each trial, from the one that keeps most."""
    records = {percent: read_json(Path(trials[percent])) for percent in sorted(trials)[::-1]}
    return [
        {
            "percent": percent,
            "dev_bleu": max(point["dev_bleu"] for point in record["curve"]),
            "seconds": record["train_seconds"] + record["dev_seconds"],
            "seed": record["seed"],
            "folder": str(Path(trials[percent]).parent),
        }
        for percent, record in records.items()
    ]


def best_percent(trials: Trials) -> int:
    """The percentage kept by the trial with the best dev BLEU. A tie keeps more pairs."""
    return int(max(trial_results(trials), key=lambda trial: trial["dev_bleu"])["percent"])
