"""Translates and scores the test set. Nothing else reads it."""

import sys
import time
from pathlib import Path

from scoring.curriculum.shard_folder import ShardFolder
from scoring.storage import write_json, write_text
from train.checkpoints import Checkpoint
from train.metrics import Bleu


def decode_test(model: Path, shards: Path, beam: int, hypotheses: Path, scores: Path) -> None:
    folder = ShardFolder(shards)
    sources, references = folder.held_out("test")
    translator = Checkpoint.load(model).translator()
    started = time.perf_counter()
    translations = translator.translate(sources, beam)
    seconds = time.perf_counter() - started
    metric = Bleu(references, folder.target_language)
    bleu = metric.score(translations)
    write_text(hypotheses, "".join(f"{line}\n" for line in translations))
    write_json(
        scores,
        {"test_bleu": bleu, "signature": metric.signature, "beam": beam, "decode_seconds": seconds},
    )
    print(f"{model.parent}: test BLEU {bleu:.2f}", file=sys.stderr)
