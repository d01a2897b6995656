"""A whole training run: from a shard folder to the best checkpoint on dev, and a record of the run."""

import hashlib
import math
import time
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import torch
from sentencepiece import SentencePieceProcessor

from scoring.curriculum.pacing import Pacing, curriculum_length
from scoring.curriculum.shard_folder import ShardFolder
from scoring.errors import InputError
from scoring.hardware import Hardware
from scoring.storage import parquet_metadata, read_json, write_json, written_aside
from train.checkpoints import Checkpoint
from train.loop import Trainer
from train.metrics import Bleu
from train.progress import Progress
from train.settings import TrainSettings
from train.translate import Translator


def train_run(
    shards: Path,
    folder: Path,
    settings: TrainSettings,
    pacing: Pacing,
    seed: int,
    baseline: Path | None = None,
    label: str = "training",
) -> None:
    """Writes model.pt, run.json and served.parquet. A `baseline` run.json sets the pacing's T."""
    started = time.perf_counter()
    if baseline:
        points = read_json(baseline)["curve"]
        pacing = replace(
            pacing,
            steps=curriculum_length([p["step"] for p in points], [p["dev_bleu"] for p in points]),
        )
    corpus, hardware = ShardFolder(shards), Hardware.choose(settings.device, settings.precision)
    subwords = corpus.subword_model()
    vocabulary = SentencePieceProcessor(model_proto=subwords).get_piece_size()
    trainer = Trainer(corpus.pairs(), vocabulary, settings, pacing, seed, hardware)
    initial_weights = _digest(trainer.model)
    dev_sources, dev_references = corpus.held_out("dev")
    translator = Translator(trainer.model, subwords, hardware, settings.max_pieces)
    metric = Bleu(dev_references, corpus.target_language)

    progress = Progress(label, settings.steps)
    curve: list[dict[str, Any]] = []
    step, tokens, dev_seconds, latest = 0, 0, 0.0, ""
    for stop in _evaluation_steps(settings):
        loss, tokens_before = torch.zeros((), device=hardware.device), tokens
        while step < stop:
            loss += trainer.update()
            step, tokens = step + 1, tokens + int(trainer.served[-1]["target_tokens"])
            if step < stop:
                progress.update(step, latest or "no dev BLEU yet")
        mean_loss = loss.item() / (tokens - tokens_before)
        if not math.isfinite(mean_loss):
            raise InputError(f"{label} diverged before update {step:,}. Lower train.learning_rate.")

        paused = time.perf_counter()
        bleu = metric.score(translator.translate(dev_sources, beam=1))
        if bleu >= max((point["dev_bleu"] for point in curve), default=0):
            weights = {
                name: value.to("cpu", copy=True)
                for name, value in trainer.model.state_dict().items()
            }
            best = Checkpoint(settings, subwords, weights, step)
        seconds = paused - started - dev_seconds
        curve.append(
            {
                "step": step,
                "target_tokens": tokens,
                "seconds": seconds,
                "loss": mean_loss,
                "dev_bleu": bleu,
            }
        )
        dev_seconds += time.perf_counter() - paused
        latest = f"loss {mean_loss:.2f}, dev BLEU {bleu:.1f}"
        progress.update(step, latest)

    best.save(folder / "model.pt")
    with written_aside(folder / "served.parquet") as scratch:
        pq.write_table(pa.Table.from_pylist(trainer.served, metadata=parquet_metadata()), scratch)
    write_json(
        folder / "run.json",
        {
            "seed": seed,
            "steps": step,
            "target_tokens": tokens,
            "epochs": tokens / trainer.epoch_tokens,
            "train_seconds": time.perf_counter() - started - dev_seconds,
            "dev_seconds": dev_seconds,
            **hardware.describe(),
            "parameters": sum(parameter.numel() for parameter in trainer.model.parameters()),
            "vocabulary": vocabulary,
            "initial_weights": initial_weights,
            "best_step": best.step,
            "pacing": asdict(pacing),
            "settings": asdict(settings),
            "curve": curve,
        },
    )


def _evaluation_steps(settings: TrainSettings) -> list[int]:
    count = min(settings.evaluations, settings.steps)
    return [settings.steps * (number + 1) // count for number in range(count)]


def _digest(model: torch.nn.Module) -> str:
    """Lets a reader check that two arms began alike."""
    weights = torch.nn.utils.parameters_to_vector(model.parameters()).detach().cpu()
    return hashlib.sha256(weights.numpy().tobytes()).hexdigest()[:16]
