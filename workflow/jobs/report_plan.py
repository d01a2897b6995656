"""What a report's name stands for: its arms, their seeds, and the files that it reads."""

from itertools import product
from pathlib import Path
from typing import Any

from gradatim.scoring.errors import InputError
from gradatim.scoring.storage.provenance import value_digest
from gradatim.workflow.jobs import paths
from gradatim.workflow.jobs.corpus_plan import CorpusPlan
from gradatim.workflow.jobs.experiment import Comparison, Experiment, Folders
from gradatim.workflow.jobs.looks import Looks
from gradatim.workflow.jobs.run_plan import RunPlan
from gradatim.workflow.jobs.scorer_plan import HARD_FIRST, ScorerPlan
from gradatim.workflow.jobs.subword_plan import SubwordPlan
from gradatim.workflow.jobs.user_rules import UserRules
from gradatim.workflow.settings.config import Settings
from gradatim.workflow.settings.corpora import OWN_TEST


class ReportPlan:
    def __init__(
        self,
        settings: Settings,
        corpora: CorpusPlan,
        scorers: ScorerPlan,
        runs: RunPlan,
        subwords: SubwordPlan,
        user_rules: UserRules,
    ) -> None:
        self._settings, self._corpora, self._scorers = settings, corpora, scorers
        self._runs, self._subwords, self._user_rules = runs, subwords, user_rules
        self.looks = Looks(settings.seeds, settings.max_seeds)

    def experiment(
        self, corpus: str, scorer: str, pacing: str, variant: str | None = None
    ) -> Experiment:
        arms = {"baseline": "baseline", "curriculum": f"{scorer}_{pacing}"}
        controls = {"random": f"random_{pacing}", "hard-first": f"{scorer}{HARD_FIRST}_{pacing}"}
        compared = self._compared(
            corpus, variant, arms | controls if self._settings.controls else arms
        )
        return Experiment(
            **vars(compared),
            subwords_wanted=self._subwords.settings(corpus).get("size"),
            shorter={
                share: self._folders(corpus, variant, arms, compared.seeds, share)
                for share in sorted(self._settings.budgets)
            },
            timings=self._scorers.timings(corpus, scorer),
            trials=self._runs.trials(corpus, variant, arms["curriculum"]),
        )

    def comparison(
        self, corpus: str, scorer: str, pacing: str, against: str, variant: str | None = None
    ) -> Comparison:
        if (arm := f"{scorer}_{pacing}") == against:
            raise InputError(f"{arm} cannot be compared with itself.")
        return self._compared(corpus, variant, {against: against, arm: arm})

    def _compared(self, corpus: str, variant: str | None, arms: dict[str, str]) -> Comparison:
        settings, runs = self._settings, self._runs
        against, candidate, *_ = arms.values()
        scorer, _, pacing = candidate.partition("_")
        for arm in {against, candidate} - {"baseline"}:
            self._scorers.raw_scores(corpus, arm.partition("_")[0])
            runs.pacing(arm.partition("_")[2])
        # With other settings it is another question, which starts again from the first seeds.
        question = [
            self._folders(
                corpus, variant, {against: against, candidate: candidate}, settings.seeds
            ),
            self._corpora[corpus].model_dump(mode="json", exclude={"tests"}),
            settings.model_dump(mode="json", include={"curriculum", "decode", "subwords"}),
        ]
        next_look = paths.NEXT_LOOK.format(corpus=corpus, question=value_digest(question))
        seeds, beam = self.looks.seeds(next_look), runs.beam(corpus)
        folders = self._folders(corpus, variant, arms, seeds)
        translations = Path(paths.TRANSLATIONS).name.format(beam=beam)
        for arm in arms.values():
            runs.check_trainer(corpus, variant, arm)
        return Comparison(
            corpus=corpus,
            scorer=scorer,
            pacing=pacing,
            against=against,
            variant=variant,
            trainer=runs.recipe(corpus, variant).trainer,
            folders=folders,
            has_records=not any(
                self._user_rules.writes(f"{some[0]}/{translations}") for some in folders.values()
            ),
            beam=beam,
            tokeniser=settings.decode.tokeniser,
            tests=[OWN_TEST, *self._corpora[corpus].tests],
            metrics=settings.metrics,
            lower_is_better=settings.lower_is_better,
            worthwhile_gain=settings.worthwhile_gain,
            seeds=seeds,
            first_look=len(settings.seeds),
            max_seeds=self.looks.limit,
            next_look=next_look,
            credits=self._corpora.credits(corpus),
        )

    def _folders(
        self,
        corpus: str,
        variant: str | None,
        arms: dict[str, str],
        seeds: list[int],
        share: float = 1.0,
    ) -> Folders:
        recipe = self._runs.recipe(corpus, variant, share)
        return {name: self._runs.folders(corpus, recipe, arm, seeds) for name, arm in arms.items()}

    def inputs(self, compared: Comparison) -> list[str]:
        """The test sets' tables, and what a report reads of each run."""
        corpus = compared.corpus
        files: list[Any] = [
            paths.TEST_SET.format(corpus=corpus, test=each) for each in compared.tests
        ]
        for folder, test in product(Comparison.all_folders(compared), compared.tests):
            files.append(compared.translations(folder, test))
            files += [self._own_scores(compared, folder, test, each) for each in compared.metrics]
        if compared.has_records:
            files += self._runs.run_files(corpus, compared.all_folders())
        return list(dict.fromkeys(map(str, files)))

    def _own_scores(self, compared: Comparison, folder: str, test: str, metric: str) -> str:
        path = str(compared.own_scores(folder, test, metric))
        if not self._user_rules.writes(path):
            raise InputError(f"settings: metrics: no rule in rules.smk writes {path}.")
        self._user_rules.expire_if_changed(path)
        return path
