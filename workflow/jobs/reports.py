"""The jobs from finished runs and scores to pages and their JSON."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gradatim.workflow.jobs import paths
from gradatim.workflow.jobs.base import Job, Settings
from gradatim.workflow.jobs.command import command_for
from gradatim.workflow.jobs.experiment import Comparison, Experiment

if TYPE_CHECKING:
    from gradatim.workflow.jobs.plan import Plan


class ExperimentReportJob(Job):
    version = 3
    incidental = frozenset({"arguments"})
    page: Path
    numbers: Path
    experiment: Experiment
    arguments: list[str]

    @classmethod
    def settings(cls, plan: Plan, wildcards: Any) -> Settings:
        return {
            "experiment": asdict(plan.reports.experiment(**wildcards)),
            "arguments": plan.arguments,
        }

    def run(self) -> None:
        from gradatim.workflow.report import arms, experiment_page

        write = experiment_page.write_report if self.experiment.has_records else arms.write_report
        write(self.experiment, command_for(self.page, self.arguments), self.page, self.numbers)


class ComparisonReportJob(Job):
    incidental = frozenset({"arguments"})
    page: Path
    numbers: Path
    compared: Comparison
    arguments: list[str]

    @classmethod
    def settings(cls, plan: Plan, wildcards: Any) -> Settings:
        return {
            "compared": asdict(plan.reports.comparison(**wildcards)),
            "arguments": plan.arguments,
        }

    def run(self) -> None:
        from gradatim.workflow.report.arms import write_report

        write_report(self.compared, command_for(self.page, self.arguments), self.page, self.numbers)


class BaselineReportJob(Job):
    corpus: str
    numbers: Path
    credits: Settings
    folders: list[Path]
    beam: int

    @classmethod
    def settings(cls, plan: Plan, wildcards: Any) -> Settings:
        return {
            "credits": plan.corpora.credits(wildcards.corpus),
            "folders": plan.runs.baselines(**wildcards),
            "beam": plan.runs.beam(wildcards.corpus),
        }

    def run(self) -> None:
        from gradatim.workflow.report.baseline import write_report

        write_report(self.corpus, self.credits, self.folders, self.beam, self.numbers)


class CorpusReportJob(Job):
    corpus: str
    page: Path
    numbers: Path
    scorers: list[str]
    credits: Settings

    @classmethod
    def applies(cls, plan: Plan, wildcards: Any) -> bool:
        outputs = paths.CORPUS_PAGE, paths.CORPUS_NUMBERS
        return not any(plan.user_rules.writes(each.format(**wildcards)) for each in outputs)

    @classmethod
    def settings(cls, plan: Plan, wildcards: Any) -> Settings:
        return {"scorers": plan.settings.table, "credits": plan.corpora.credits(wildcards.corpus)}

    def run(self) -> None:
        from gradatim.workflow.report.corpus_page import write_report

        write_report(self.corpus, self.scorers, self.credits, self.page, self.numbers)


class IndexReportJob(Job):
    version = 2
    page: Path
    numbers: Path
    reports: list[Path]

    @classmethod
    def settings(cls, plan: Plan, wildcards: Any) -> Settings:
        return {"reports": plan.runs.indexed_reports()}

    @classmethod
    def user_files(cls, plan: Plan, wildcards: Any) -> list[str]:
        """Without a grid, reports are shown as they stand: as the rule's inputs, they might train."""
        corpora = sorted(
            {Path(report).name.partition("_")[0] for report in plan.runs.indexed_reports()}
        )
        tables = (
            each.format(corpus=name)
            for name in corpora
            for each in (paths.TRAIN, paths.DEV, paths.TEST)
        )
        return [*plan.runs.indexed_reports(), *tables]

    def run(self) -> None:
        from gradatim.workflow.report.index_page import write_report

        write_report(self.reports, self.page, self.numbers)
