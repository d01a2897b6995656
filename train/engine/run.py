"""A whole training run: from a shard folder to the best checkpoint on dev, and a record of the run."""

import hashlib
import math
import os
import sys
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import torch

from gradatim.scoring.curriculum.pacing import Pacing
from gradatim.scoring.curriculum.shard_folder import ShardFolder
from gradatim.scoring.errors import InputError
from gradatim.scoring.storage.arrow import write_arrow
from gradatim.scoring.storage.files import read_json, write_json
from gradatim.train.cost import STATE_BYTES_A_WEIGHT, THREAD_FLOPS, stored_weights, training_flops
from gradatim.train.data.subwords import Subwords
from gradatim.train.decoding.translate import Translator
from gradatim.train.durations import duration
from gradatim.train.engine.checkpoints import MODEL, Checkpoint, hardware_for
from gradatim.train.engine.competence import LOOKS_A_RUN, earned_competence
from gradatim.train.engine.identity import RunIdentity
from gradatim.train.engine.launch import launch
from gradatim.train.engine.loop import SERVED_COLUMNS, Trainer
from gradatim.train.engine.parallel import ProcessGroup, is_launched
from gradatim.train.engine.progress import Progress, tensorboard_writer
from gradatim.train.engine.resume import ResumeFile
from gradatim.train.engine.start import SHAPE, StartingModel
from gradatim.train.engine.validation import Point, Validation, has_stalled, is_best
from gradatim.train.settings import TrainSettings


def train_run(
    shards: Path,
    folder: Path,
    settings: TrainSettings,
    pacing: Pacing,
    seed: int,
    baseline: Path | None = None,
    label: str = "training",
    tensorboard: Path | None = None,
    start: StartingModel | None = None,
) -> None:
    """Writes model.pt, run.json and served.parquet, carrying on from where any earlier call stopped.

    A `baseline` run.json sets the token budget, and the pacing's T if that has none. `tensorboard` is a
    folder to log in. With `start`, training begins at that model's weights.
    """
    if settings.processes > 1 and not is_launched():
        model = start.path if start else None
        launch(shards, folder, settings, pacing, seed, baseline, label, tensorboard, model)
        return
    record = read_json(baseline) if baseline else None
    Run(ShardFolder(shards), folder, settings, pacing, seed, record, label, start).train(
        tensorboard
    )


@dataclass
class History:
    curve: list[Point] = field(default_factory=list)
    best_weights: dict[str, torch.Tensor] = field(default_factory=dict)
    best_step: int = 0
    train_seconds: float = 0.0
    dev_seconds: float = 0.0


class Run:
    def __init__(
        self,
        corpus: ShardFolder,
        folder: Path,
        settings: TrainSettings,
        pacing: Pacing,
        seed: int,
        baseline: dict[str, Any] | None,
        label: str,
        start: StartingModel | None,
    ) -> None:
        self._folder, self._settings, self._label = folder, settings, label
        self._subwords = Subwords(*corpus.subword_models())
        sizes = self._subwords.sizes()
        _check_memory(settings, sizes[-1])
        hardware = hardware_for(settings, sizes[-1])
        self._clock = time.perf_counter()  # after any wait for a GPU
        self._group = ProcessGroup.join(hardware.device)
        pairs = corpus.pairs().cut(settings.max_pieces)
        self._epoch_tokens = pairs.all_target_tokens()
        self._pair_tokens = self._epoch_tokens / len(pairs)
        identity = RunIdentity.of(corpus, settings, pacing, seed, baseline, start)
        self._budget, pacing = identity.budget, identity.pacing
        budget = self._budget
        self._trainer = Trainer(pairs, sizes, settings, budget, pacing, seed, hardware, self._group)
        if start:
            self._start_from(start)
        translator = Translator(self._trainer.averaged, self._subwords, hardware, settings)
        self._validation = Validation(corpus, translator)
        model = self._trainer.model
        self._earned = earned_competence(pacing, model, self._validation.probe_loss, baseline)
        self._history = History()

        self._resume = ResumeFile(folder, identity.key(), budget.last_step)
        self._about = {
            **{key: value for key, value in asdict(identity).items() if key != "baseline_losses"},
            **hardware.describe(),
            "threads": torch.get_num_threads() * self._group.size,
            "parameters": sum(parameter.numel() for parameter in model.parameters()),
            "vocabulary": sizes[-1],
            "joint_vocabulary": len(sizes) == 1,
            "initial_weights": _digest(model),
        }

    def _start_from(self, start: StartingModel) -> None:
        earlier = Checkpoint.load(start.path)
        if Subwords(earlier.subword_model, earlier.target_subword_model) != self._subwords:
            raise InputError(
                f"{start.path} has other subwords than these shards. To make shards with its subwords, "
                "put `start_from` under `train:` in config.yaml."
            )
        if any(getattr(earlier.settings, key) != getattr(self._settings, key) for key in SHAPE):
            raise InputError(
                f"{start.path} does not have the shape that the run.json beside it gives."
            )
        for model in (self._trainer.model, self._trainer.averaged):
            model.load_state_dict(earlier.weights)

    def train(self, tensorboard: Path | None) -> None:
        trainer, group, budget = self._trainer, self._group, self._budget
        if state := group.broadcast(self._resume.load() if group.is_main else None):
            trainer.restore(state["trainer"])
            self._history = History(**state["history"])
            self._say(f"carrying on from update {trainer.step:,}")
        del state
        self._say(self._outlook())
        curve = self._history.curve
        progress = Progress(self._label, budget.last_step, trainer.step, shown=group.is_main)
        with tensorboard_writer(tensorboard if group.is_main else None, curve) as log:
            for stop in budget.evaluation_steps(self._settings.evaluations)[len(curve) :]:
                if group.broadcast(has_stalled(curve, budget.patience)):
                    self._say(f"stopping at update {trainer.step:,}, as dev no longer improves")
                    break
                while trainer.step < stop:
                    self._update()
                    if trainer.step < stop:
                        progress.update(trainer.step, curve)
                if group.is_main:
                    self._evaluate()
                    self._save_if_cheap()
                    log(curve[-1])
                    progress.update(trainer.step, curve)
        if group.is_main:
            self._write()
        group.close()

    def _update(self) -> None:
        trainer, position = self._trainer, self._trainer.sampler.position
        trainer.update()
        is_time = trainer.step % max(1, self._budget.last_step // LOOKS_A_RUN) == 0
        if self._earned and is_time and trainer.competence < 1:
            position.earned = max(position.earned, self._group.broadcast(self._earned()))
        if self._group.is_main and self._resume.is_due(trainer.step):
            self._save_if_cheap()

    def _lap(self) -> float:
        """The seconds since the last lap."""
        before, self._clock = self._clock, time.perf_counter()
        return self._clock - before

    def _check_finite(self, loss: float) -> None:
        if not math.isfinite(loss):
            raise InputError(
                f"{self._label} diverged before update {self._trainer.step + 1:,}. Lower "
                "train.learning_rate, or set train.clip or a longer train.warmup."
                + " In fp16, also try train.precision: float32."
                * (self._about["precision"] == "fp16")
            )

    def _outlook(self) -> str:
        """Where the run trains and, on a CPU, about how long that will take."""
        about, budget = self._about, self._budget
        left = budget.last_step - self._trainer.step
        outlook = f"{left:,} updates on {about['device']}, in {about['precision']}"
        if about["device"] != "CPU":
            return outlook
        tokens = left * budget.batch * (self._pair_tokens if budget.by_sentences else 1)
        flops = training_flops(self._settings, self._subwords.sizes()[-1], tokens)
        threads = torch.get_num_threads() * self._group.size
        return f"{outlook}; roughly {duration(flops / (THREAD_FLOPS * threads))}"

    def _save_if_cheap(self) -> None:
        if not self._resume.is_affordable():
            return
        self._check_finite(self._trainer.loss.item())
        self._history.train_seconds += self._lap()
        self._resume.save({"trainer": self._trainer.state(), "history": vars(self._history)})

    def _evaluate(self) -> None:
        trainer, history = self._trainer, self._history
        tokens = trainer.target_tokens()
        since = tokens - (history.curve[-1]["target_tokens"] if history.curve else 0)
        loss = trainer.loss.item() / since
        trainer.loss.zero_()
        history.train_seconds += self._lap()
        self._check_finite(loss + self._validation.probe_loss())
        point = {"step": trainer.step, "target_tokens": tokens, "seconds": history.train_seconds}
        history.curve.append(
            {**point, "loss": loss, **self._validation.measure(trainer.competence)}
        )
        if is_best(history.curve):
            weights = trainer.averaged.state_dict()
            history.best_weights = {
                name: each.to("cpu", copy=True) for name, each in weights.items()
            }
            history.best_step = trainer.step
        history.dev_seconds += self._lap()

    def _write(self) -> None:
        trainer, history, subwords = self._trainer, self._history, self._subwords
        Checkpoint(
            self._settings,
            history.best_weights,
            history.best_step,
            subwords.source_model,
            subwords.target_model,
        ).save(self._folder / MODEL)
        served = dict(zip(SERVED_COLUMNS, trainer.served[: trainer.step].T, strict=True))
        columns = {"step": np.arange(trainer.step), **served}
        columns["target_tokens"] = served["target_tokens"].astype(np.int64)
        write_arrow(pa.table(columns), self._folder / "served.parquet")
        write_json(
            self._folder / "run.json",
            {
                **self._about,
                "steps": trainer.step,
                "target_tokens": trainer.target_tokens(),
                "epochs": trainer.target_tokens() / self._epoch_tokens,
                "train_seconds": history.train_seconds + self._lap(),
                "data_seconds": trainer.data_seconds,
                "dev_seconds": history.dev_seconds,
                "best_step": history.best_step,
                "curve": history.curve,
            },
        )

    def _say(self, news: str) -> None:
        if self._group.is_main:
            print(f"{self._label}: {news}", file=sys.stderr)


def _check_memory(settings: TrainSettings, vocabulary: int) -> None:
    """Stops if the model cannot fit in main memory, where it is made whatever the device."""
    needed = STATE_BYTES_A_WEIGHT * stored_weights(settings, vocabulary)
    present = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    if needed > present:
        raise InputError(
            f"this model needs {needed / 1e9:,.0f} GB, and the machine has {present / 1e9:,.0f}. Lower "
            "train.width, its layers or its tables."
        )


def _digest(model: torch.nn.Module) -> str:
    """Hashes the weights, so that a reader can check that two arms began alike."""
    weights = torch.nn.utils.parameters_to_vector(model.parameters()).detach().cpu()
    return hashlib.sha256(weights.numpy().tobytes()).hexdigest()[:16]
