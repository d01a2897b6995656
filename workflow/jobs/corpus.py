"""The jobs from a corpus's name to its tables and subwords."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from gradatim.scoring.corpus.settings import CorpusData, Download, SubwordSettings
from gradatim.scoring.storage.files import atomic_path
from gradatim.workflow.jobs import paths
from gradatim.workflow.jobs.base import Job, OptionalPath, Settings

if TYPE_CHECKING:
    from gradatim.workflow.jobs.plan import Plan


class GenerateDemoJob(Job):
    text: Path

    def run(self) -> None:
        from gradatim.scoring.corpus.demo.grammar import generate

        generate(self.text)


class DownloadJob(Job):
    incidental = frozenset({"mirrored"})
    corpus: str
    file: str
    link: Path
    download: Download
    mirrored: Path | None

    @classmethod
    def settings(cls, plan: Plan, wildcards: Any) -> Settings:
        download = plan.corpora.download(wildcards.corpus, wildcards.file)
        mirrored = plan.corpora.mirrored(wildcards.corpus, wildcards.file)
        return {"download": download.model_dump(mode="json"), "mirrored": mirrored}

    def run(self) -> None:
        from gradatim.scoring.corpus.fetch.download import fetch

        file = Path(paths.DOWNLOAD.format(corpus=self.corpus, file=self.file))
        fetch(self.download, file, self.mirrored, self.link)


class PrepareJob(Job):
    version = 3
    train: Path
    back_translated: OptionalPath
    definition: CorpusData
    files: dict[str, Path]
    is_reverse: bool

    @classmethod
    def settings(cls, plan: Plan, wildcards: Any) -> Settings:
        corpora, name = plan.corpora, wildcards.corpus
        return {
            "definition": corpora[name].definition(),
            "files": corpora.files(name),
            "is_reverse": corpora.is_reverse(name),
            "has_monolingual": bool(corpora.monolingual(name)),
        }

    @classmethod
    def user_files(cls, plan: Plan, wildcards: Any) -> list[str]:
        return plan.corpora.files_read(wildcards.corpus)

    def run(self) -> None:
        from gradatim.scoring.corpus.prepare import prepare_corpus

        folder = self.train.parent
        prepare_corpus(self.definition, self.files, folder, self.back_translated, self.is_reverse)


class SubwordsJob(Job):
    incidental = frozenset({"start"})
    train: Path
    model: Path
    subwords: SubwordSettings
    start: Path | None = None  # a trained model to take them from
    start_digest: str | None = None

    @classmethod
    def settings(cls, plan: Plan, wildcards: Any) -> Settings:
        start = plan.runs.start(wildcards.corpus)
        taken = {"start": str(start.path), "start_digest": start.digest} if start else {}
        return {"subwords": plan.subwords.settings(wildcards.corpus), **taken}

    @classmethod
    def user_files(cls, plan: Plan, wildcards: Any) -> list[str]:
        return plan.subwords.own_files(wildcards.corpus)

    def run(self) -> None:
        from gradatim.scoring.corpus.subwords import learn_subwords

        is_target = self.model.name == Path(paths.TARGET_SUBWORDS).name
        if self.start:
            from gradatim.train.engine.checkpoints import Checkpoint

            earlier = Checkpoint.load(self.start)
            target = earlier.target_subword_model if is_target else None
            with atomic_path(self.model) as scratch:
                scratch.write_bytes(target or earlier.subword_model)
            return
        learn_subwords(
            self.train, self.model, self.subwords, self.threads, "target" if is_target else "source"
        )


class EncodeJob(Job):
    train: Path
    pieces: Path
    subwords: list[Path]
    by_word: bool

    @classmethod
    def settings(cls, plan: Plan, wildcards: Any) -> Settings:
        models = plan.subwords.models(wildcards.corpus)
        is_given = plan.settings.subwords.model or plan.runs.start(wildcards.corpus)
        return {"subwords": models, "by_word": not is_given}

    def run(self) -> None:
        from gradatim.scoring.corpus.encode import encode_pairs

        encode_pairs(self.train, self.subwords, self.pieces, self.by_word)
