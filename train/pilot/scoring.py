"""Trains `pilot`'s model for each fold, and scores the fold's pairs with it. Both steps resume."""

import zlib
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl
import torch
from numpy.typing import NDArray

from gradatim.scoring.curriculum.pacing import Pacing
from gradatim.scoring.curriculum.sentences import Column, SortedPairs
from gradatim.scoring.curriculum.vocabulary import EOS
from gradatim.scoring.errors import InputError
from gradatim.scoring.hardware.selection import Hardware
from gradatim.scoring.progress import progress_bar
from gradatim.scoring.scorers.inputs import Scored, Text
from gradatim.scoring.storage.files import SIDES
from gradatim.scoring.storage.hashing import sample_by_hash
from gradatim.scoring.storage.tables import (
    Shard,
    map_table,
    read_table,
    stored_metadata,
    table_blocks,
    write_table,
)
from gradatim.scoring.storage.tensors import write_tensors
from gradatim.train.decoding.teacher_forcing import teacher_force
from gradatim.train.engine.budget import Budget
from gradatim.train.engine.loop import Trainer
from gradatim.train.engine.resume import ResumeFile
from gradatim.train.models import build_model
from gradatim.train.pilot import Pilot
from gradatim.train.presets import PRESETS
from gradatim.train.settings import TrainSettings

MOST_EPOCHS = 8
# The pairs to train on are a sample, with more than the updates can get through.
PAIRS_A_STEP, MOST_PAIRS = 400, 2_000_000
SCORED_PAIRS = 10_000  # at a time


def fit(settings: Pilot, text: Text) -> None:
    hardware, training = Hardware.choose(settings.device, settings.precision), _training(settings)
    text.pairs.notes.update(hardware.describe())
    direction = _Direction(text)

    def hashed(pairs: pl.DataFrame) -> pl.DataFrame:
        hashes = _checksums(direction.pairs(pairs).sources, settings.seed)
        return pairs.with_columns(hash=hashes.astype(np.uint64), fold=_folds(settings, hashes))

    most = min(MOST_PAIRS, PAIRS_A_STEP * max(settings.steps, 500))
    sample = sample_by_hash(map_table(hashed, text.table), most)
    if sample["fold"].n_unique() < 2:
        raise InputError(
            "pilot needs more distinct pairs: each is scored by a model of the others."
        )
    sizes = (1 + max(map_table(direction.last_piece, text.table)),)
    for fold in range(settings.folds):
        pairs = direction.pairs(sample.filter(pl.col("fold") != fold)).cut(training.max_pieces)
        budget = Budget.of(training, len(pairs), pairs.all_target_tokens())
        trainer = Trainer(pairs, sizes, training, budget, Pacing(), settings.seed, hardware)
        resume = ResumeFile(text.pairs.parts, f"{text.side}-{fold}", budget.steps)
        _train(trainer, budget.steps, resume, f"training pilot {fold + 1} of {settings.folds}")
        write_tensors([sizes, trainer.model.state_dict()], text.fitted / f"{fold}.pt")


def _train(trainer: Trainer, steps: int, resume: ResumeFile, label: str) -> None:
    if state := resume.load():
        trainer.restore(state)
    with progress_bar(desc=label, total=steps, initial=trainer.step) as bar:
        while trainer.step < steps:
            trainer.update()
            bar.update()
            if trainer.step == steps or (resume.is_due(trainer.step) and resume.is_affordable()):
                resume.save(trainer.state())


def scores(settings: Pilot, text: Text, shard: Shard) -> Iterator[Scored]:
    hardware, training = Hardware.choose(settings.device, settings.precision), _training(settings)
    models, direction = [], _Direction(text)
    for fold in range(settings.folds):
        sizes, weights = torch.load(text.fitted / f"{fold}.pt", "cpu", weights_only=True)
        models.append(build_model(training, sizes).to(hardware.device))
        models[-1].load_state_dict(weights)

    def costs_of(pairs: SortedPairs) -> NDArray[np.float64]:
        folds, cut = (
            _folds(settings, _checksums(pairs.sources, settings.seed)),
            pairs.cut(training.max_pieces),
        )
        costs = np.empty(len(pairs))
        for fold, model in enumerate(models):
            if len(rows := np.flatnonzero(folds == fold)):
                found = teacher_force(
                    model, cut.sources.select(rows), cut.targets.select(rows), hardware
                )
                costs[rows] = found.costs / found.tokens
        if settings.reduce == "sum":  # what was cut is charged at the same rate
            costs *= pairs.target_tokens(np.arange(len(pairs)))
        return costs

    def parts() -> Iterator[Scored]:
        for start, block in table_blocks(text.table, shard=shard):
            for first in range(0, len(block), SCORED_PAIRS):
                pairs = direction.pairs(block.slice(first, SCORED_PAIRS))
                part = text.pairs.parts / f"{text.side}-{start + first}.parquet"
                if not part.exists():
                    write_table(pl.DataFrame({"cost": costs_of(pairs)}), part)
                yield text.result(
                    start + first + np.arange(len(pairs)), read_table(part).to_series()
                )

    return text.pairs.with_progress(parts(), shard)


def _training(settings: Pilot) -> TrainSettings:
    return replace(PRESETS["tiny"].train, steps=settings.steps, epochs=MOST_EPOCHS)


def _folds(settings: Pilot, checksums: NDArray[np.int64]) -> NDArray[np.int64]:
    # A checksum's low bits are linear in the pieces; the high bits of this product are not.
    return (checksums * 40_503 >> 16) % settings.folds


class _Direction:
    """Reads blocks of pieces.parquet with the scored side as the target."""

    def __init__(self, text: Text) -> None:
        self._sides = SIDES if text.side == "target" else SIDES[::-1]
        self._shifts = stored_metadata(text.table)["shifts"]

    def pairs(self, block: pl.DataFrame) -> SortedPairs:
        return SortedPairs(
            *(
                Column.from_arrow(block[f"{side}_ids"].to_arrow(), self._shifts[side])
                for side in self._sides
            )
        )

    def last_piece(self, block: pl.DataFrame) -> int:
        pairs = self.pairs(block)
        return max(int(side.pieces.max(initial=EOS)) for side in (pairs.sources, pairs.targets))


def _checksums(sources: Column, seed: int) -> NDArray[np.int64]:
    """Hashes each source's pieces. Folds go by this, so that copies of a pair share a fold."""
    spans = pairwise(sources.offsets.tolist())
    checksums = (zlib.crc32(sources.pieces[start:end].data, seed) for start, end in spans)
    return np.fromiter(checksums, np.int64)
