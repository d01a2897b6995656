"""Scores distinct sentences in stored parts, so that slow work survives an interruption."""

import hashlib
import json
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from scoring.progress import progress_bar
from scoring.scorers.settings import NeuralScorer
from scoring.storage import written_aside

CHARACTERS_PER_PIECE = 3.5
# Pieces through the model in one stored part: about half a minute of a base-sized BERT on 2 cores.
CPU_PART_PIECES = 25_000
GPU_PART_PIECES = 5_000_000
EVERY_PIECE = 512  # passes of exact scoring, in a sentence that fills the model
Compute = Callable[[list[str]], NDArray[np.floating]]


class Parts:
    """A part's file is named for its sentences and for all that decides their scores."""

    def __init__(self, output: Path, settings: NeuralScorer, about: Mapping[str, Any]) -> None:
        self._folder = output.with_name(f".{output.stem}-parts")
        versions = [
            (str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in settings.files()
        ]
        self._identity = json.dumps(
            [settings.model_dump(), about["revision"], about["precision"], versions]
        )
        self._size = CPU_PART_PIECES if about["device"] == "CPU" else GPU_PART_PIECES

    def scores(
        self,
        sentences: pl.Series,
        score: Compute,
        passes: int,
        task: str = "scoring",
        key: str = "",
    ) -> pl.Series:
        texts, scores = self.computed(sentences, score, passes, task, key)
        return sentences.replace_strict(texts, pl.Series(scores))

    def computed(
        self, sentences: pl.Series, compute: Compute, passes: int, task: str, key: str = ""
    ) -> tuple[pl.Series, NDArray[np.floating]]:
        """The distinct sentences, and their results end to end.

        A sentence takes at most `passes` through the model. `key` is whatever else decides a result.
        """
        length = pl.col("text").str.len_chars()
        pieces = length / CHARACTERS_PER_PIECE + 2
        distinct = sentences.unique().to_frame("text").sort(length, "text")
        distinct = distinct.with_columns(work=pieces * pieces.clip(upper_bound=passes))
        parts = {}
        for _, part in distinct.group_by(
            pl.col("work").cum_sum().alias("part") // self._size, maintain_order=True
        ):
            name = hashlib.sha256("\n".join([self._identity, task, key, *part["text"]]).encode())
            parts[self._folder / f"{name.hexdigest()[:32]}.npy"] = part

        missing = [path for path in parts if not path.exists()]
        total = float(distinct["work"].sum())
        done = total - sum(float(parts[path]["work"].sum()) for path in missing)
        with progress_bar(
            desc=f"{task} {len(distinct):,} {sentences.name} sentences",
            total=total,
            initial=max(0, done),
            bar_format="{l_bar}{bar}| {elapsed}, ETA {remaining}",
        ) as bar:
            # In mixed order, so that the first parts already give a fair ETA.
            for path in sorted(missing):
                with written_aside(path) as scratch, scratch.open("wb") as stream:
                    np.save(stream, compute(parts[path]["text"].to_list()))
                bar.update(min(float(parts[path]["work"].sum()), total - bar.n))
        return distinct["text"], np.concatenate([np.load(path) for path in parts])

    def delete(self) -> None:
        shutil.rmtree(self._folder)
