"""The jobs from training pairs to scores, ranks and sorted shards."""

import shutil
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gradatim.scoring.corpus.settings import CorpusData
from gradatim.workflow.jobs import paths
from gradatim.workflow.jobs.base import Job, OptionalPath, Settings
from gradatim.workflow.jobs.corpus import PrepareJob
from gradatim.workflow.jobs.store import StoredResult
from gradatim.workflow.jobs.stored_scores import SCORES, keep_earlier_scores, stored_scores
from gradatim.workflow.settings.config import ScorerSettings

if TYPE_CHECKING:
    from gradatim.scoring.scorers.inputs import Pairs
    from gradatim.workflow.jobs.plan import Plan


class _ScoringJob(Job):
    """What the jobs of one scorer share. They work in its folder in the store."""

    corpus: str
    table: Path
    scorer_settings: ScorerSettings
    others: dict[str, Path]

    @classmethod
    def settings(cls, plan: Plan, wildcards: Any) -> Settings:
        plan.scorers.raw_scores(wildcards.corpus, wildcards.scorer)
        scorer = plan.scorers[wildcards.scorer]
        used = plan.scorers.used_scores(wildcards.corpus, wildcards.scorer)
        return {
            "scorer_settings": scorer.model_dump(mode="json"),
            "of_version": scorer.version,
            "others": used,
        }

    @classmethod
    def user_files(cls, plan: Plan, wildcards: Any) -> list[str]:
        return plan.scorers.files(wildcards.scorer)

    @cached_property
    def stored(self) -> StoredResult:
        return stored_scores(self.corpus, self.scorer_settings, self.table)

    def is_done(self) -> bool:
        return self.scorer_settings.is_costly and self.stored.is_finished()

    def pairs(self, fitted: Path) -> Pairs:
        from gradatim.scoring.scorers.inputs import Pairs

        parts = self.stored.parts if self.scorer_settings.is_costly else fitted
        return Pairs(self.table, fitted, parts, self.others)


class ScoreJob(_ScoringJob):
    """Fits and scores, or gathers what the jobs below have made."""

    raw: Path
    fitted: OptionalPath
    shards: list[Path]

    @classmethod
    def applies(cls, plan: Plan, wildcards: Any) -> bool:
        return plan.scorers.kind(wildcards.corpus, wildcards.scorer) is not None

    @classmethod
    def keep_earlier_result(cls, plan: Plan, wildcards: Any) -> None:
        scorer = plan.scorers[wildcards.scorer]
        table, raw = plan.scorers.table(**wildcards), paths.RAW_SCORES.format(**wildcards)
        keep_earlier_scores(wildcards.corpus, scorer, Path(table), Path(raw))

    def run(self) -> None:
        if not self.scorer_settings.is_costly:
            scratch = self.raw.with_name(f".{self.raw.stem}-fitted")
            self._score(scratch, self.raw)
            shutil.rmtree(scratch, ignore_errors=True)
            return
        if not self.stored.is_finished():
            self._score(self.stored.parts / "fitted", self.stored.folder / SCORES)
            self.stored.finish([SCORES])
        self.stored.link(SCORES, self.raw)

    def _score(self, scratch: Path, output: Path) -> None:
        from gradatim.scoring.scorers import running

        if self.fitted:
            running.gather(self.scorer_settings, self.pairs(self.fitted), self.shards, output)
        else:
            running.score(self.scorer_settings, self.pairs(scratch), output)


class FitScorerJob(_ScoringJob):
    fitted: Path

    def run(self) -> None:
        from gradatim.scoring.scorers.running import fit

        self.fitted.mkdir(parents=True, exist_ok=True)
        if not self.is_done():
            fit(self.scorer_settings, self.pairs(self.fitted))


class ScoreShardJob(_ScoringJob):
    fitted: Path
    part: Path
    number: int  # from 1
    shards: int

    def run(self) -> None:
        from gradatim.scoring.scorers.running import score_shard
        from gradatim.scoring.storage.tables import Shard

        if self.is_done():
            self.part.touch()
        else:
            shard = Shard(self.number - 1, self.shards)
            score_shard(self.scorer_settings, self.pairs(self.fitted), shard, self.part)


class RankJob(Job):
    train: Path
    raw: Path
    scores: Path

    def run(self) -> None:
        from gradatim.scoring.curriculum.ranking import rank_scores

        rank_scores(self.train, self.raw, self.scores)


class DifficultyTableJob(Job):
    train: Path
    table: Path
    columns: dict[str, Path]
    definition: CorpusData
    files: dict[str, Path]

    @classmethod
    def settings(cls, plan: Plan, wildcards: Any) -> Settings:
        columns = plan.scorers.table_columns(wildcards.corpus)
        return {"columns": columns, **PrepareJob.settings(plan, wildcards)}

    @classmethod
    def user_files(cls, plan: Plan, wildcards: Any) -> list[str]:
        return PrepareJob.user_files(plan, wildcards)

    def run(self) -> None:
        from gradatim.scoring.corpus.other_columns import other_columns
        from gradatim.scoring.exports.difficulty import difficulty_table

        with other_columns(self.definition, self.files, self.table.parent) as add_columns:
            difficulty_table(self.train, self.columns, self.table, add_columns)


class ShardsJob(Job):
    scores: Path
    pieces: Path
    subwords: list[Path]
    summary: Path
    dev: Path
    test: Path
    folder: Path

    @classmethod
    def settings(cls, plan: Plan, wildcards: Any) -> Settings:
        return {"subwords": plan.subwords.models(wildcards.corpus)}

    def run(self) -> None:
        from gradatim.scoring.curriculum.shard_writer import write_shards

        write_shards(
            self.scores, self.pieces, self.subwords, self.summary, self.dev, self.test, self.folder
        )
