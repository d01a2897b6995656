"""The `pilot` scorer: a pair's cross-entropy under small translation models that did not train on it.

The other scorers look at one side at a time. This one can see that a pair is not a translation.
"""

import zlib
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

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
from gradatim.scoring.scorers.settings import Pilot
from gradatim.scoring.scorers.sides import Scored, SideScorer, Text
from gradatim.scoring.storage.files import SIDES
from gradatim.scoring.storage.hashing import lowest_hashes
from gradatim.scoring.storage.tables import Shard, map_table, stored_metadata, table_blocks
from gradatim.scoring.storage.tensors import write_tensors
from gradatim.train.decoding.teacher_forcing import forced
from gradatim.train.engine.budget import Budget
from gradatim.train.engine.loop import Trainer
from gradatim.train.models import build_model
from gradatim.train.presets import PRESETS

MOST_EPOCHS = 8
# The pairs to train on are a sample, with more than the updates can get through.
PAIRS_A_STEP, MOST_PAIRS = 400, 2_000_000
SCORED_PAIRS = 5000  # at a time


class Scorer(SideScorer[Pilot]):
    """A side's score is its cost given the other side."""

    def __init__(self, settings: Pilot, parts: Path) -> None:
        super().__init__(settings, parts)
        self._hardware = Hardware.choose(settings.device, settings.precision)
        self._training = replace(PRESETS["tiny"].train, steps=settings.steps, epochs=MOST_EPOCHS)
        self.found = self._hardware.describe()

    def fit(self, text: Text) -> None:
        settings, training, direction = self.settings, self._training, _Direction(text)

        def hashed(pairs: pl.DataFrame) -> pl.DataFrame:
            hashes = _checksums(direction.pairs(pairs).sources, settings.seed)
            return pairs.with_columns(hash=hashes.astype(np.uint64), fold=self._folds(hashes))

        most = min(MOST_PAIRS, PAIRS_A_STEP * max(settings.steps, 500))
        sample = lowest_hashes(map_table(hashed, text.table), most)
        if sample["fold"].n_unique() < 2:
            raise InputError(
                "pilot needs more distinct pairs: each is scored by a model of the others."
            )
        sizes = (1 + max(map_table(direction.last_piece, text.table)),)
        for fold in range(settings.folds):
            pairs = direction.pairs(sample.filter(pl.col("fold") != fold)).cut(training.max_pieces)
            budget = Budget.of(training, len(pairs), pairs.all_target_tokens())
            trainer = Trainer(
                pairs, sizes, training, budget, Pacing(), settings.seed, self._hardware
            )
            name = f"training pilot {fold + 1} of {settings.folds}"
            for _ in progress_bar(iterable=range(budget.steps), desc=name):
                trainer.update()
            write_tensors([sizes, trainer.model.state_dict()], text.fitted / f"{fold}.pt")

    def scores(self, text: Text, shard: Shard) -> Iterator[Scored]:
        models, direction = [], _Direction(text)
        for fold in range(self.settings.folds):
            sizes, weights = torch.load(text.fitted / f"{fold}.pt", "cpu", weights_only=True)
            models.append(build_model(self._training, sizes).to(self._hardware.device))
            models[-1].load_state_dict(weights)
        with progress_bar(desc="scoring with pilot", unit=" pairs") as bar:
            for start, block in table_blocks(text.table, shard=shard):
                pairs = direction.pairs(block)
                folds = self._folds(_checksums(pairs.sources, self.settings.seed))
                cut = pairs.cut(self._training.max_pieces)
                for fold, model in enumerate(models):
                    held = np.flatnonzero(folds == fold)
                    for first in range(0, len(held), SCORED_PAIRS):
                        rows = held[first : first + SCORED_PAIRS]
                        sides = cut.sources.select(rows), cut.targets.select(rows)
                        found = forced(model, *sides, self._hardware)
                        costs = found.costs / found.tokens
                        if (
                            self.settings.reduce == "sum"
                        ):  # what was cut is charged at the same rate
                            costs *= pairs.target_tokens(rows)
                        bar.update(len(rows))
                        yield start + rows, pl.Series(costs)

    def _folds(self, checksums: NDArray[np.int64]) -> NDArray[np.int64]:
        # A checksum's low bits are linear in the pieces; the high bits of this product are not.
        return (checksums * 40_503 >> 16) % self.settings.folds


class _Direction:
    """Reads blocks of pieces.parquet with the scored side as the target."""

    def __init__(self, text: Text) -> None:
        self._sides = SIDES if text.side == "target" else SIDES[::-1]
        self._shifts = stored_metadata(text.table).get("shifts", dict.fromkeys(SIDES, 0))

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
    """Folds go by the source's pieces, so that copies of a pair cannot vouch for each other."""
    spans = pairwise(sources.offsets.tolist())
    checksums = (zlib.crc32(sources.pieces[start:end].data, seed) for start, end in spans)
    return np.fromiter(checksums, np.int64)
