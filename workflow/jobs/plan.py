"""The settings, worked out for each name in a target: its corpus, its scorer and its runs."""

from collections.abc import Sequence

from gradatim.workflow.jobs.corpus_plan import CorpusPlan
from gradatim.workflow.jobs.report_plan import ReportPlan
from gradatim.workflow.jobs.run_plan import RunPlan
from gradatim.workflow.jobs.scorer_plan import ScorerPlan
from gradatim.workflow.jobs.subword_plan import SubwordPlan
from gradatim.workflow.jobs.user_files import UserFiles
from gradatim.workflow.jobs.user_rules import UserRules
from gradatim.workflow.settings.config import Settings


class Plan:
    def __init__(
        self,
        settings: Settings,
        user_rules: UserRules | None = None,
        arguments: Sequence[str] = ("--config",),
    ) -> None:
        """`arguments` are those of the command line that gave the settings."""
        self.arguments = list(arguments)
        self.settings, self.user_rules = settings, user_rules or UserRules()
        self.files = UserFiles(self.user_rules)
        self.corpora = CorpusPlan(settings, self.files)
        self.scorers = ScorerPlan(settings, self.corpora, self.files, self.user_rules)
        self.runs = RunPlan(settings, self.corpora, self.scorers, self.files, self.user_rules)
        self.subwords = SubwordPlan(settings, self.corpora, self.runs, self.files)
        self.reports = ReportPlan(
            settings, self.corpora, self.scorers, self.runs, self.subwords, self.user_rules
        )
