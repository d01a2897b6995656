"""`bert`: negative pseudo-log-likelihood in nats. Each piece is masked in turn, and predicted."""

import json
import shutil
from pathlib import Path

import polars as pl

from scoring.masked_lm import MaskedScorer
from scoring.resumable import score_in_parts
from scoring.scorers.settings import Bert
from scoring.scorers.sides import score_sides

CHARACTERS_PER_PIECE = 3.5
# Pieces through the model in one stored part: about half a minute of a base-sized BERT on 2 cores.
CPU_PART_PIECES = 25_000
GPU_PART_PIECES = 5_000_000


def score(table: Path, output: Path, settings: Bert) -> None:
    scorer = MaskedScorer(settings)
    folder = output.with_name(f".{output.stem}-parts")
    versions = [
        (str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in settings.files()
    ]
    identity = json.dumps(
        [settings.model_dump(), scorer.about["revision"], scorer.about["precision"], versions]
    )
    part_work = CPU_PART_PIECES if scorer.about["device"] == "CPU" else GPU_PART_PIECES

    def work(characters: pl.Series) -> pl.Series:
        pieces = characters / CHARACTERS_PER_PIECE + 2
        return pieces * pieces.clip(upper_bound=settings.passes or 512)

    def scores(sentences: pl.Series) -> pl.Series:
        return score_in_parts(sentences, scorer.score, work, part_work, folder, identity)

    score_sides(scores, table, output, settings, costly=True, found=scorer.about)
    shutil.rmtree(folder)
