"""The jobs from scores to files for other trainers."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from gradatim.scoring.curriculum.pacing import Pacing
from gradatim.workflow.jobs.base import Job, Settings

if TYPE_CHECKING:
    from gradatim.workflow.jobs.plan import Plan


class AlignedScoresJob(Job):
    train: Path
    scores: Path
    folder: Path

    def run(self) -> None:
        from gradatim.scoring.exports.aligned import write_aligned_scores

        write_aligned_scores(self.train.parent, self.scores, self.folder)


class _SortedExportJob(Job):
    train: Path
    raw: Path
    share: float

    @classmethod
    def settings(cls, plan: Plan, wildcards: Any) -> Settings:
        return {"share": plan.scorers.kept_share(wildcards.corpus, wildcards.scorer)}


class SortedTextJob(_SortedExportJob):
    source: Path
    target: Path

    def run(self) -> None:
        from gradatim.scoring.exports.sorted_text import write_sorted_text

        write_sorted_text(self.train, self.raw, self.source, self.target, self.share)


class SortedTsvJob(_SortedExportJob):
    text: Path

    def run(self) -> None:
        from gradatim.scoring.exports.sorted_text import write_sorted_tsv

        write_sorted_tsv(self.train, self.raw, self.text, self.share)


class _PacedExportJob(Job):
    version = 2
    text: Path
    pacing: str
    initial: float
    ramp: float
    seed: int

    @classmethod
    def settings(cls, plan: Plan, wildcards: Any) -> Settings:
        initial = plan.settings.curriculum.initial
        pacing = plan.settings.pacings.get(wildcards.pacing, wildcards.pacing)
        Pacing.for_export(pacing, initial, steps=1)  # refuses an unfit name before any job
        return {
            "pacing": pacing,
            "initial": initial,
            **plan.settings.export.model_dump(include=set(cls.model_fields)),
        }

    @classmethod
    def user_files(cls, plan: Plan, wildcards: Any) -> list[str]:
        return plan.runs.pacing_files(wildcards.pacing)


class PacedTsvJob(_PacedExportJob):
    paced: Path
    epochs: float

    def run(self) -> None:
        from gradatim.scoring.exports.paced import write_paced

        write_paced(
            self.text, self.paced, self.pacing, self.initial, self.ramp, self.seed, self.epochs
        )


class OpusTrainerJob(_PacedExportJob):
    folder: Path
    bins: int

    def run(self) -> None:
        from gradatim.scoring.exports.opustrainer import write_opustrainer

        write_opustrainer(
            self.text, self.folder, self.pacing, self.initial, self.ramp, self.seed, self.bins
        )
