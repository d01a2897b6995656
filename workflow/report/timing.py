"""What an experiment cost, and whether its budget was enough."""

from pathlib import Path
from statistics import fmean

import numpy as np
import polars as pl

from gradatim.scoring.curriculum.pacing import first_reach
from gradatim.scoring.storage.tables import stored_metadata
from gradatim.workflow.report.page import Json
from gradatim.workflow.report.runs import Arms, best_dev_bleu

UNITS = ("step", "target_tokens", "seconds")
LAST_SHARE = 0.2
# Smaller changes are within the noise of a dev set.
GAIN_IN_BLEU, RISE_IN_LOSS = 0.2, 0.05


def scoring_seconds(timings: list[str]) -> float | None:
    """The sum over tables of raw scores and users' benchmark files, or None if one gives no time."""
    seconds = [_seconds_in(Path(name)) for name in timings]
    return None if None in seconds else sum(filter(None, seconds))


def _seconds_in(path: Path) -> float | None:
    if not path.is_file():
        return None
    if path.suffix == ".parquet":
        return stored_metadata(path).get("seconds")
    return float(pl.read_csv(path.read_bytes(), separator="\t")["s"][-1])


def time_to_baseline(arms: Arms, scoring: float | None) -> Json:
    """When each run first reaches the final dev BLEU of its seed's baseline; None if it never does."""
    seeds = []
    for plain, paced in zip(arms["baseline"], arms["curriculum"], strict=True):
        goal = plain.record["curve"][-1]["dev_bleu"]
        seeds.append(
            {
                "seed": plain.record["seed"],
                "dev_bleu": goal,
                "baseline": reach(plain.record["curve"], goal, 0),
                "curriculum": reach(paced.record["curve"], goal, charge("curriculum", scoring)),
            }
        )
    reached = sum(seed["curriculum"] is not None for seed in seeds)
    ratios = None
    if reached == len(seeds) and all(seed["dev_bleu"] for seed in seeds):
        ratios = {
            unit: fmean(seed["curriculum"][unit] / seed["baseline"][unit] for seed in seeds)
            for unit in (*UNITS, "seconds_with_scoring")
        }
    return {"seeds": seeds, "reached": reached, "relative": ratios, "scoring_seconds": scoring}


def charge(arm: str, scoring: float | None) -> float:
    """The seconds of scoring that an arm's runs are charged."""
    return 0 if arm in ("baseline", "random") else scoring or 0


def reach(curve: list[Json], goal: float, scoring: float) -> Json | None:
    """When a run first reached a dev BLEU, in each unit; None if it never did."""
    scores = [point["dev_bleu"] for point in curve]
    times = {unit: first_reach([point[unit] for point in curve], scores, goal) for unit in UNITS}
    seconds = times["seconds"]
    return None if seconds is None else {**times, "seconds_with_scoring": seconds + scoring}


def baseline_trend(arms: Arms, shorter: dict[float, Arms]) -> Json:
    """How the baselines' dev scores moved at the end, on average, and whether a longer run might gain.

    A falling learning rate flattens any curve, and so does not show that a run had stopped improving.
    Its last gains are partly due to the fall, too. Then it takes a shorter run, decayed by itself, or
    a rising dev loss. Without either, `still_improving` may be None.
    """
    gains, rises, records = [], [], [run.record for run in arms["baseline"]]
    for record in records:
        steps, bleus, losses = (
            [point[name] for point in record["curve"]] for name in ("step", "dev_bleu", "dev_loss")
        )
        gains.append(bleus[-1] - np.interp((1 - LAST_SHARE) * steps[-1], [0, *steps], [0, *bleus]))
        rises.append(losses[-1] - min(losses))
    rate_fell, is_overfitting = any(map(_rate_fell, records)), fmean(rises) > RISE_IN_LOSS
    improving: bool | None = bool(fmean(gains) > GAIN_IN_BLEU)
    share, gain_over_shorter = max(shorter, default=None), None
    if rate_fell and share:
        gain_over_shorter = _dev_bleu(arms) - _dev_bleu(shorter[share])
        # A gain over a much shorter run may all have come early.
        is_known = gain_over_shorter <= GAIN_IN_BLEU or improving or share >= 1 - LAST_SHARE
        improving = gain_over_shorter > GAIN_IN_BLEU if is_known else None
    elif rate_fell and (improving == is_overfitting):
        improving = None
    return {
        "epochs": fmean(record["epochs"] for record in records),
        "last_share": LAST_SHARE,
        "last_gain": fmean(gains),
        "rate_fell": rate_fell,
        "shorter_share": share,
        "gain_over_shorter": gain_over_shorter,
        "still_improving": improving,
        "loss_rise": fmean(rises),
        "overfitting": is_overfitting,
    }


def _rate_fell(record: Json) -> bool:
    """Whether a run went on into the part of its schedule where the rate nears zero."""
    settings, left = record["settings"], 1 - record["steps"] / record["budget"]["steps"]
    return bool(settings["schedule"] in ("linear", "cosine") and left < settings["decay"] / 2)


def _dev_bleu(arms: Arms) -> float:
    return fmean(best_dev_bleu(run.record) for run in arms["baseline"])


def by_budget(budgets: dict[float, Arms], scoring: float | None) -> list[Json]:
    """A row for each separately decayed run."""
    return [
        {
            "share": share,
            **{
                key: run.record[key]
                for key in ("arm", "seed", "steps", "test_bleu", "folder", "stored")
            },
            "seconds_with_scoring": run.record["train_seconds"] + charge(arm, scoring),
        }
        for share, arms in budgets.items()
        for arm in ("baseline", "curriculum")
        for run in arms[arm]
    ]
