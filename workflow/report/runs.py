"""A finished run, read from its folder."""

from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import polars as pl

from gradatim.scoring.storage.files import read_json
from gradatim.scoring.storage.tables import read_table
from gradatim.train.evaluation.significance import Counts

Json = dict[str, Any]
SERVED_POINTS = 120
METRICS = (
    "test_bleu",
    "test_chrf",
    "test_loss",
    "test_perplexity",
    "forced_accuracy",
    "generated_accuracy",
)


@dataclass(frozen=True)
class FinishedRun:
    record: Json
    attention: list[Json]
    sentences: pl.DataFrame  # for each test pair: `translation`, `bleu` and `counts`

    @classmethod
    def read(cls, arm: str, folder: Path, beam: int) -> FinishedRun:
        hypotheses = folder / f"test-beam{beam}.txt"
        record = read_json(folder / "run.json") | read_json(hypotheses.with_suffix(".json"))
        del record["format"]
        attention = record.pop("attention")
        lines = hypotheses.read_text(encoding="utf-8").split("\n")[:-1]
        return cls(
            {"arm": arm, "folder": str(folder), "hypotheses": str(hypotheses), **record},
            attention,
            read_table(hypotheses.with_suffix(".parquet")).with_columns(
                translation=pl.Series(lines)
            ),
        )

    def served(self) -> list[Json]:
        """served.parquet, thinned for drawing. Each point is a stretch of updates, up to its `step`."""
        served = read_table(Path(self.record["folder"], "served.parquet"))
        stretch = (pl.col("step") * SERVED_POINTS // len(served)).alias("stretch")
        return (
            served.group_by(stretch, maintain_order=True)
            .agg(pl.max("step", "competence", "max_percentile"), pl.mean("mean_percentile"))
            .drop("stretch")
            .to_dicts()
        )


Arms = dict[str, list[FinishedRun]]  # each arm's runs, in the order of the seeds


def read_arms(folders: dict[str, list[Path]], beam: int) -> Arms:
    return {
        arm: [FinishedRun.read(arm, folder, beam) for folder in some]
        for arm, some in folders.items()
    }


def mean_metrics(runs: list[FinishedRun]) -> dict[str, float]:
    return {name: fmean(run.record[name] for run in runs) for name in METRICS}


def bleu_counts(runs: list[FinishedRun]) -> Counts:
    return np.array([run.sentences["counts"].to_list() for run in runs])
