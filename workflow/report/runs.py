"""A finished run, read from its folder."""

from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import polars as pl

from gradatim.scoring.errors import InputError
from gradatim.scoring.storage.files import read_json
from gradatim.scoring.storage.tables import read_table
from gradatim.train.settings import TrainSettings
from gradatim.workflow.jobs import paths
from gradatim.workflow.jobs.experiment import Folders
from gradatim.workflow.jobs.stored_runs import MODEL, RECORD, SERVED, linked_from
from gradatim.workflow.report.page import Json

BUDGET_KEYS = ("steps", "epochs", "warmup_steps")  # the settings that a shorter budget scales
SERVED_POINTS = 120
_REMEDY = "Add `--forceall`, which reuses the stored models that still apply."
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

    @classmethod
    def read(cls, arm: str, folder: Path, beam: int) -> FinishedRun:
        hypotheses = folder / Path(paths.TRANSLATIONS).name.format(beam=beam)
        record = read_json(folder / RECORD) | read_json(hypotheses.with_suffix(".json"))
        del record["format"]
        attention = record.pop("attention")
        stored = linked_from(folder)
        return cls(
            {
                "arm": arm,
                "folder": str(folder),
                "hypotheses": str(hypotheses),
                "stored": stored and str(stored.folder),
                **record,
            },
            attention,
        )

    @property
    def model(self) -> Path:
        return Path(self.record["folder"], MODEL)

    def served(self) -> list[Json]:
        """served.parquet, thinned for drawing. Each point is a stretch of updates, up to its `step`."""
        served = read_table(Path(self.record["folder"], SERVED))
        stretch = (pl.col("step") * SERVED_POINTS // len(served)).alias("stretch")
        return (
            served.group_by(stretch, maintain_order=True)
            .agg(pl.max("step", "competence", "max_percentile"), pl.mean("mean_percentile"))
            .drop("stretch")
            .to_dicts()
        )


Arms = dict[str, list[FinishedRun]]  # each arm's runs, in the order of the seeds


def read_arms(folders: Folders, beam: int) -> Arms:
    return {
        arm: [FinishedRun.read(arm, Path(folder), beam) for folder in some]
        for arm, some in folders.items()
    }


def check_comparable(runs: list[FinishedRun], may_differ: tuple[str, ...] = ()) -> None:
    """Stops unless the runs share their data, subwords, settings and metric, but for `may_differ`."""

    def conditions(record: Json) -> Json:
        settings = TrainSettings(**record["settings"]).changed()
        return {
            "training pairs": record["tested_on"]["train"],
            "dev and test sets": record["tested_on"]["held_out"],
            "subwords": record["tested_on"]["subwords"],
            "settings": {key: value for key, value in settings.items() if key not in may_differ},
            "beam": record["beam"],
            "BLEU signature": record["signature"],
        }

    first = runs[0].record
    for record in (run.record for run in runs):
        if record["data"] != record["tested_on"]["shards"]:
            raise InputError(
                f"{record['folder']} was trained on other data than it was tested with. {_REMEDY}"
            )
        for name, value in conditions(record).items():
            if value != conditions(first)[name]:
                raise InputError(
                    f"{first['folder']} and {record['folder']} cannot be compared: they differ in their "
                    f"{name}. {_REMEDY}"
                )


def best_dev_bleu(record: Json) -> float:
    """The dev BLEU of the checkpoint that was tested."""
    return float(max(point["dev_bleu"] for point in record["curve"]))


def mean_metrics(runs: list[FinishedRun]) -> dict[str, float]:
    return {name: fmean(run.record[name] for run in runs) for name in METRICS}
