"""The jobs from finished runs and scores to pages and their JSON."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gradatim.workflow.jobs import paths
from gradatim.workflow.jobs.base import Job, Settings
from gradatim.workflow.jobs.command import command_for
from gradatim.workflow.jobs.experiment import Comparison, Experiment
from gradatim.workflow.jobs.indexed_reports import grid_reports, indexed_reports

if TYPE_CHECKING:
    from gradatim.workflow.jobs.plan import Plan


class PageJob(Job):
    """Writes a page, and then brings the pages that link to it up to date."""

    incidental = frozenset({"arguments", "grid", "has_corpus_page"})
    corpus: str
    page: Path
    numbers: Path
    arguments: list[str]
    grid: list[Path]
    has_corpus_page: bool  # false where a user's rule writes that file

    @classmethod
    def settings(cls, plan: Plan, wildcards: Any) -> Settings:
        return {
            "arguments": plan.arguments,
            "grid": _grid(plan),
            "has_corpus_page": CorpusReportJob.applies(plan, {"corpus": wildcards.corpus}),
        }

    @property
    def command(self) -> str:
        return command_for(self.page, self.arguments)

    def link_back(self, scorers: list[str], credits: Settings) -> None:
        from gradatim.workflow.report import links

        with links.taking_turns():
            if self.has_corpus_page:
                links.update_corpus_page(self.corpus, scorers, credits)
            links.update_index(self.grid)


class ExperimentReportJob(PageJob):
    version = 4
    experiment: Experiment

    @classmethod
    def settings(cls, plan: Plan, wildcards: Any) -> Settings:
        experiment = asdict(plan.reports.experiment(**wildcards))
        return super().settings(plan, wildcards) | {"experiment": experiment}

    def run(self) -> None:
        from gradatim.workflow.report import arms, experiment_page

        write = experiment_page.write_report if self.experiment.has_records else arms.write_report
        write(self.experiment, self.command, self.page, self.numbers)
        self.link_back([self.experiment.scorer], self.experiment.credits)


class ComparisonReportJob(PageJob):
    version = 2
    compared: Comparison

    @classmethod
    def settings(cls, plan: Plan, wildcards: Any) -> Settings:
        compared = asdict(plan.reports.comparison(**wildcards))
        return super().settings(plan, wildcards) | {"compared": compared}

    def run(self) -> None:
        from gradatim.workflow.report.arms import write_report

        write_report(self.compared, self.command, self.page, self.numbers)
        self.link_back([], self.compared.credits)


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
    version = 2
    incidental = frozenset({"grid"})
    corpus: str
    page: Path
    numbers: Path
    grid: list[Path]
    scorers: list[str]
    credits: Settings

    @classmethod
    def applies(cls, plan: Plan, wildcards: Any) -> bool:
        outputs = paths.CORPUS_PAGE, paths.CORPUS_NUMBERS
        return not any(plan.user_rules.writes(each.format(**wildcards)) for each in outputs)

    @classmethod
    def settings(cls, plan: Plan, wildcards: Any) -> Settings:
        return {
            "scorers": plan.settings.table,
            "credits": plan.corpora.credits(wildcards.corpus),
            "grid": _grid(plan),
        }

    def run(self) -> None:
        from gradatim.workflow.report import corpus_page, links

        with links.taking_turns():
            corpus_page.write_report(
                self.corpus, self.scorers, self.credits, self.page, self.numbers
            )
            links.update_index(self.grid)


class IndexReportJob(Job):
    version = 3
    page: Path
    numbers: Path
    grid: list[Path]

    @classmethod
    def settings(cls, plan: Plan, wildcards: Any) -> Settings:
        return {"grid": _grid(plan)}

    @classmethod
    def user_files(cls, plan: Plan, wildcards: Any) -> list[str]:
        """Without a grid, reports are shown as they stand: as the rule's inputs, they might train."""
        reports = indexed_reports(plan.settings)
        corpora = sorted({Path(report).name.partition("_")[0] for report in reports})
        return [*reports, *(table for name in corpora for table in paths.split_tables(name))]

    def run(self) -> None:
        from gradatim.workflow.report import index_page, links

        with links.taking_turns():
            index_page.write_report(self.grid, self.page, self.numbers)


class PaperItemJob(Job):
    """One table or chart of a page, as a file for a paper."""

    numbers: Path
    item: str
    file: Path

    @classmethod
    def applies(cls, plan: Plan, wildcards: Any) -> bool:
        return not plan.user_rules.writes(paths.PAPER_ITEM.format(**wildcards))

    def run(self) -> None:
        from gradatim.workflow.report.paper import write_item

        write_item(self.numbers, self.item, self.file)


def _grid(plan: Plan) -> list[str]:
    return grid_reports(plan.settings) if plan.settings.grid else []
