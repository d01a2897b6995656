"""Tells, before training starts, which runs are planned and about how long they will take."""

import sys
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from gradatim.scoring.errors import InputError
from gradatim.scoring.storage.files import read_json
from gradatim.train import cost
from gradatim.train.durations import duration
from gradatim.workflow.jobs import paths
from gradatim.workflow.jobs.machine import gpus_for
from gradatim.workflow.jobs.plan import Plan
from gradatim.workflow.jobs.resources import GPU_FLOPS, millions_of_pairs, training_tokens

# Dev evaluations, drawing batches and translating the test set, as a multiple of the training.
OVERHEAD = 1.3
START_SECONDS = 10


@dataclass(frozen=True)
class PlannedRun:
    corpus: str
    recipe: str
    arm: str
    seed: str
    threads: int


def print_planned_runs(plan: Plan, runs: Iterable[PlannedRun], cpus: int) -> None:
    by_recipe: dict[tuple[str, str], list[PlannedRun]] = defaultdict(list)
    for run in runs:
        by_recipe[run.corpus, run.recipe].append(run)
    lines, waits = [], []
    for (corpus, recipe), some in sorted(by_recipe.items()):
        named, threads = plan.runs.named(corpus, recipe), some[0].threads
        settings = named.settings
        gpus = gpus_for(settings.device, settings.processes)
        seconds, basis = _measured(corpus, recipe), "as earlier runs took"
        if seconds is None and not named.trainer:
            tokens = training_tokens(settings, millions_of_pairs(corpus))
            flops = cost.training_flops(settings, plan.runs.preset(corpus).subwords, tokens)
            speed = gpus * GPU_FLOPS or threads * cost.THREAD_FLOPS
            seconds, basis = START_SECONDS + OVERHEAD * flops / speed, "a rough guess from its size"
            if not tokens:  # a budget in epochs, of a corpus that has not been read
                seconds = None
        time = f"about {duration(seconds)} a run ({basis})" if seconds else "no estimate yet"
        lines.append(f"  {corpus}, {recipe}: {time}")
        for arm in sorted({run.arm for run in some}, key=lambda arm: (arm != "baseline", arm)):
            seeds = sorted(int(run.seed) for run in some if run.arm == arm)
            lines.append(f"    {arm}: seed{'s' * (len(seeds) > 1)} {', '.join(map(str, seeds))}")
        at_once = 1 if gpus else max(1, cpus // threads)
        waits.append(seconds * -(-len(some) // at_once) if seconds else 0)
    if lines:
        total = f", about {duration(sum(waits))} in all" if all(waits) else ""
        count = sum(map(len, by_recipe.values()))
        print(f"Planned runs: {count}{total}.", *lines, sep="\n", file=sys.stderr)


def _measured(corpus: str, recipe: str) -> float | None:
    """The seconds that finished runs with these settings took."""
    pattern = paths.RUN_RECORD.format(corpus=corpus, recipe=recipe, arm="*", seed="*")
    seconds = []
    for path in Path().glob(pattern):
        # A damaged record is about to be rebuilt.
        with suppress(InputError, KeyError):
            record = read_json(path)
            seconds.append(record["train_seconds"] + record["dev_seconds"])
    return START_SECONDS + median(seconds) if seconds else None
