"""Scores distinct sentences in stored parts, so that slow work survives an interruption."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from scoring.progress import progress_bar
from scoring.storage import written_aside


def score_in_parts(
    sentences: pl.Series,
    score: Callable[[list[str]], NDArray[np.float64]],
    work: Callable[[pl.Series], pl.Series],
    part_work: float,
    folder: Path,
    identity: str,
) -> pl.Series:
    """`work` estimates each sentence's cost from its length in characters; a part holds `part_work`.

    A part's file is named for its sentences and the scorer's `identity`, so no other job reuses it.
    """
    distinct = (
        sentences.unique().to_frame("text").with_columns(length=pl.col("text").str.len_chars())
    )
    distinct = distinct.sort("length", "text")
    distinct = distinct.with_columns(work=work(distinct["length"].cast(pl.Float64)))
    parts = {}
    for _, part in distinct.group_by(
        pl.col("work").cum_sum().alias("part") // part_work, maintain_order=True
    ):
        name = hashlib.sha256("\n".join([identity, *part["text"]]).encode()).hexdigest()[:32]
        parts[folder / f"{name}.npy"] = part

    missing = [path for path in parts if not path.exists()]
    total = float(distinct["work"].sum())
    done = total - sum(float(parts[path]["work"].sum()) for path in missing)
    label = f"scoring {len(distinct):,} {sentences.name} sentences"
    with progress_bar(
        desc=label,
        total=total,
        initial=max(0, done),
        bar_format="{l_bar}{bar}| {elapsed}, ETA {remaining}",
    ) as bar:
        # In mixed order, so that the first parts already give a fair ETA.
        for path in sorted(missing):
            with written_aside(path) as scratch, scratch.open("wb") as stream:
                np.save(stream, score(parts[path]["text"].to_list()))
            bar.update(min(float(parts[path]["work"].sum()), total - bar.n))
    scores = pl.Series(np.concatenate([np.load(path) for path in parts]))
    return sentences.replace_strict(distinct["text"], scores)
