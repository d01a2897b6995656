"""The jobs that make the test sets' tables, and translate the named ones."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from gradatim.scoring.corpus.settings import CorpusData
from gradatim.scoring.storage.files import write_text
from gradatim.workflow.jobs.base import Job, Settings
from gradatim.workflow.jobs.training import RunJob
from gradatim.workflow.settings.corpora import OWN_TEST

if TYPE_CHECKING:
    from gradatim.workflow.jobs.plan import Plan


class TestSetJob(Job):
    test: str
    prepared: Path  # the test table for the corpus's own set, and the train table for a named one
    table: Path
    sources: Path
    references: Path
    definition: CorpusData
    files: dict[str, Path]
    is_reverse: bool

    @classmethod
    def settings(cls, plan: Plan, wildcards: Any) -> Settings:
        corpora, name, test = plan.corpora, wildcards.corpus, wildcards.test
        return {
            "definition": corpora[name].with_test(test).definition(),
            "files": corpora.files(name, test),
            "is_reverse": corpora.is_reverse(name),
        }

    @classmethod
    def user_files(cls, plan: Plan, wildcards: Any) -> list[str]:
        return plan.corpora.files_read(wildcards.corpus, wildcards.test)

    def run(self) -> None:
        from gradatim.scoring.corpus.test_sets import named_test_set, own_test_set
        from gradatim.scoring.storage.tables import write_table

        if self.test == OWN_TEST:
            table = own_test_set(self.prepared, self.definition, self.files)
        else:
            table = named_test_set(self.definition, self.files, self.prepared, self.is_reverse)
        write_table(table, self.table)
        for side, path in {"source": self.sources, "target": self.references}.items():
            write_text(path, "".join(f"{line}\n" for line in table[side]))


class TranslateTestJob(RunJob):
    model: Path
    sources: Path
    beam: int
    translations: Path

    def run(self) -> None:
        from gradatim.train.decoding.test_set import translate_test

        translate_test(self.model, self.sources, self.beam, self.translations)
