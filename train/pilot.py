"""The `pilot` scorer: a pair's cross-entropy under small translation models that did not train on it.

The other scorers look at one side at a time. This one can see that a pair is not a translation.
"""

import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from scoring.curriculum.pacing import Pacing
from scoring.curriculum.shard_folder import EOS, Sentences, SortedPairs
from scoring.errors import InputError
from scoring.hardware import Hardware
from scoring.progress import progress_bar
from scoring.scorers.settings import Pilot
from train.budget import Budget
from train.forced import forced
from train.loop import Trainer
from train.presets import PRESETS
from train.tables import write_arrow

MOST_EPOCHS = 8
SCORED_PAIRS = 5000  # at a time


def score(table: Path, output: Path, settings: Pilot) -> None:
    """`table` is pieces.parquet. A side's score is its cost given the other side."""
    hardware = Hardware.choose(settings.device, settings.precision)
    pairs = pq.ParquetFile(table).read()
    source, target = (Sentences.from_arrow(pairs[f"{side}_ids"]) for side in ("source", "target"))
    directions = {"source": (target, source), "target": (source, target)}
    scores = {
        f"{side}_score": _cross_fitted(*directions[side], settings, hardware)
        for side in settings.counted_sides()
    }
    about = {"scorer": {**settings.model_dump(), **hardware.describe()}}
    columns = {"id": pairs["id"], "difficulty": sum(scores.values()), **scores}
    write_arrow(pa.table(columns), output, about)


def _folds(sources: Sentences, folds: int, seed: int) -> NDArray[np.int64]:
    """By the source's pieces, so that copies of a pair cannot vouch for each other."""
    ends = sources.starts + sources.lengths
    spans = zip(sources.starts.tolist(), ends.tolist(), strict=True)
    checksums = (zlib.crc32(sources.pieces[start:end].data, seed) for start, end in spans)
    # A checksum's low bits are linear in the pieces; the high bits of this product are not.
    return (np.fromiter(checksums, np.int64) * 40_503 >> 16) % folds


def _cross_fitted(
    sources: Sentences, targets: Sentences, settings: Pilot, hardware: Hardware
) -> NDArray[np.float64]:
    training = replace(PRESETS["tiny"].train, steps=settings.steps, epochs=MOST_EPOCHS)
    fold_of = _folds(sources, settings.folds, settings.seed)
    if len(np.unique(fold_of)) < 2:
        raise InputError(
            "pilot needs more distinct pairs: each is scored by a model of the others."
        )
    vocabulary = 1 + max(int(side.pieces.max(initial=EOS)) for side in (sources, targets))
    lengths, costs = targets.lengths, np.empty(len(targets))
    sources, targets = sources.cut(training.max_pieces), targets.cut(training.max_pieces)
    for fold in np.unique(fold_of):
        rest, held = np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)
        pairs = SortedPairs(np.ones(len(rest)), sources.select(rest), targets.select(rest))
        budget = Budget.of(training, len(rest), int(pairs.target_tokens().sum()))
        trainer = Trainer(pairs, (vocabulary,), training, budget, Pacing(), settings.seed, hardware)
        name = f"pilot {fold + 1} of {settings.folds}"
        for _ in progress_bar(iterable=range(budget.steps), desc=f"training {name}"):
            trainer.update()
        blocks = np.split(held, range(SCORED_PAIRS, len(held), SCORED_PAIRS))
        for rows in progress_bar(iterable=blocks, desc=f"scoring with {name}"):
            found = forced(trainer.model, sources.select(rows), targets.select(rows), hardware)
            costs[rows] = found.costs / found.tokens
    # The rest of a pair that was cut is charged at the same rate.
    return costs if settings.reduce == "mean" else costs * (lengths + 1)
