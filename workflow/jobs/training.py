"""The jobs from shards to trained models and their translations."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from gradatim.scoring.curriculum.pacing import Pacing
from gradatim.scoring.storage.files import read_json
from gradatim.scoring.storage.provenance import file_digest
from gradatim.train.engine.start import StartingModel
from gradatim.train.settings import TRAINING_VERSION, TrainSettings
from gradatim.workflow.jobs import paths
from gradatim.workflow.jobs.base import Job, OptionalPath, Settings
from gradatim.workflow.jobs.corpus_plan import REVERSE
from gradatim.workflow.jobs.cut_trials import best_percent
from gradatim.workflow.jobs.store import StoredResult
from gradatim.workflow.jobs.stored_runs import RUN_FILES, link_run, stored_run

if TYPE_CHECKING:
    from gradatim.workflow.jobs.plan import Plan


class RunJob(Job):
    """A job of our own trainer's, in a run's folder."""

    @classmethod
    def applies(cls, plan: Plan, wildcards: Any) -> bool:
        return not plan.runs.named(wildcards.corpus, wildcards.recipe).trainer


class TrainJob(RunJob):
    version = TRAINING_VERSION
    incidental = frozenset({"tensorboard", "start"})  # the recipe is named for the start's content
    corpus: str
    arm: str
    seed: int
    shards: Path
    baseline: OptionalPath
    model: Path
    training: TrainSettings
    pacing: Pacing
    trials: dict[int, str]
    tensorboard: bool
    start: StartingModel | None

    @classmethod
    def settings(cls, plan: Plan, wildcards: Any) -> Settings:
        corpus, recipe = wildcards.corpus, wildcards.recipe
        start = plan.runs.named(corpus, recipe).start
        return {
            "training": plan.runs.named(corpus, recipe).settings.changed(),
            "pacing": vars(plan.runs.arm_pacing(corpus, recipe, wildcards.arm)),
            "trials": plan.runs.run_trials(corpus, recipe, wildcards.arm),
            "tensorboard": plan.settings.tensorboard,
            "start": start and {**vars(start), "path": str(start.path)},
        }

    @classmethod
    def user_files(cls, plan: Plan, wildcards: Any) -> list[str]:
        return plan.runs.arm_files(wildcards.arm)

    def run(self) -> None:
        from gradatim.scoring.curriculum.shard_folder import ShardFolder
        from gradatim.train.engine.identity import RunIdentity

        baseline = read_json(self.baseline) if self.baseline else None
        pacing = self.pacing.within(best_percent(self.trials) / 100) if self.trials else self.pacing
        identity = RunIdentity.of(
            ShardFolder(self.shards), self.training, pacing, self.seed, baseline, self.start
        )
        stored = stored_run(self.corpus, identity)
        if not stored.is_finished():
            from gradatim.train.engine.resume import discard_resume_files
            from gradatim.train.engine.run import train_run

            label = f"{self.corpus} {self.arm} seed {self.seed}"
            board = self.model.with_name("tensorboard") if self.tensorboard else None
            train_run(
                self.shards,
                stored.folder,
                self.training,
                pacing,
                self.seed,
                self.baseline,
                label,
                board,
                self.start,
            )
            stored.finish(RUN_FILES)
            discard_resume_files(stored.folder)
        link_run(stored, self.model.parent)


class DecodeJob(RunJob):
    model: Path
    shards: Path
    beam: int
    translations: Path
    scores: Path
    tokeniser: str | None

    @classmethod
    def settings(cls, plan: Plan, wildcards: Any) -> Settings:
        return {"tokeniser": plan.settings.decode.tokeniser}

    def run(self) -> None:
        from gradatim.train.decoding.test_set import decode_test

        decode_test(
            self.model, self.shards, self.beam, self.translations, self.scores, self.tokeniser
        )


class BackTranslateJob(Job):
    corpus: str
    model: Path
    pairs: Path
    texts: dict[str, Path]
    language: str
    beam: int
    real_pairs: Path

    @classmethod
    def settings(cls, plan: Plan, wildcards: Any) -> Settings:
        corpus = wildcards.corpus
        return {
            "model": plan.runs.reverse_model(corpus),
            "texts": plan.corpora.monolingual(corpus),
            "language": plan.corpora[corpus].languages[1],
            "beam": plan.runs.beam(corpus),
            "real_pairs": paths.TRAIN.format(corpus=corpus + REVERSE),
        }

    @classmethod
    def user_files(cls, plan: Plan, wildcards: Any) -> list[str]:
        return list(plan.corpora.monolingual(wildcards.corpus).values())

    def run(self) -> None:
        texts = [(name, file_digest(path)) for name, path in self.texts.items()]
        identity = self.version, file_digest(self.model), texts, self.language, self.beam
        stored = StoredResult.named(self.corpus, "back-translation", identity)
        if not stored.is_finished():
            from gradatim.workflow.back_translation import back_translate, check_monolingual

            sentences = check_monolingual(self.texts, self.language, self.real_pairs)
            output = stored.folder / self.pairs.name
            back_translate(
                self.model, self.texts, self.language, self.beam, stored.parts, output, sentences
            )
            stored.finish([output.name])
        stored.link(self.pairs.name, self.pairs)
