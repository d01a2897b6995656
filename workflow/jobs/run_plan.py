"""The runs that a target needs: their settings and their folders."""

import hashlib
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from pathlib import Path

from gradatim.scoring.curriculum.pacing import KEEP_AUTO, Pacing
from gradatim.scoring.errors import InputError
from gradatim.scoring.storage.provenance import value_digest
from gradatim.train.engine.start import StartingModel
from gradatim.train.presets import PRESETS, Preset
from gradatim.train.settings import TrainSettings
from gradatim.workflow.jobs import paths
from gradatim.workflow.jobs.corpus_plan import REVERSE, CorpusPlan
from gradatim.workflow.jobs.cut_trials import TRIAL_BUDGET, TRIAL_PERCENTS
from gradatim.workflow.jobs.scorer_plan import ScorerPlan
from gradatim.workflow.jobs.user_files import UserFiles
from gradatim.workflow.jobs.user_rules import UserRules
from gradatim.workflow.settings.config import Settings
from gradatim.workflow.settings.training import BUDGET


@dataclass(frozen=True)
class Recipe:
    """Training settings under a name that holds their hash, so that runs with other settings are kept."""

    name: str
    settings: TrainSettings
    share: float  # of the full budget
    variant: str | None
    trainer: str | None = None  # the user's own, for which the settings are only a budget
    start: StartingModel | None = None


class RunPlan:
    def __init__(
        self,
        settings: Settings,
        corpora: CorpusPlan,
        scorers: ScorerPlan,
        files: UserFiles,
        user_rules: UserRules,
    ) -> None:
        self._settings, self._corpora, self._scorers, self._files = (
            settings,
            corpora,
            scorers,
            files,
        )
        self._user_rules, self._read_start = user_rules, cache(StartingModel.read)
        self._recipes: dict[tuple[str, str | None, float], Recipe] = {}

    def _default_preset(self, corpus: str) -> str:
        return self._corpora[corpus].preset

    def preset(self, corpus: str) -> Preset:
        return PRESETS[str(self._settings.train.get("preset", self._default_preset(corpus)))]

    def start(self, corpus: str, variant: str | None = None) -> StartingModel | None:
        """The model that runs start from. That of no variant gives the corpus its subwords."""
        run = self._settings.training(self._default_preset(corpus), variant).start_from
        if run is None or self._back_translates(corpus):
            return None
        return self._read_start(Path(run).expanduser())

    def _back_translates(self, corpus: str) -> bool:
        return self._corpora.is_reverse(corpus) and bool(self._corpora[corpus].monolingual)

    def beam(self, corpus: str) -> int:
        return self._settings.decode.beam or self.preset(corpus).beam

    def recipe(self, corpus: str, variant: str | None = None, share: float = 1.0) -> Recipe:
        if (corpus, variant, share) not in self._recipes:
            self._recipes[corpus, variant, share] = self._recipe(corpus, variant, share)
        return self._recipes[corpus, variant, share]

    def _recipe(self, corpus: str, variant: str | None, share: float) -> Recipe:
        asked = self._settings.training(self._default_preset(corpus), variant)
        training = replace(
            asked.settings,
            steps=_scaled(asked.settings.steps, share),
            warmup_steps=_scaled(asked.settings.warmup_steps, share),
            epochs=asked.settings.epochs and asked.settings.epochs * share,
        )
        if asked.trainer and not self._back_translates(corpus):
            budget = TrainSettings(**{key: getattr(training, key) for key in BUDGET})
            digest = value_digest([_digest(budget), self._user_rules.trainer_code(asked.trainer)])
            return Recipe(f"{asked.trainer}-{digest[:8]}", budget, share, variant, asked.trainer)
        if start := self.start(corpus, variant):
            training = TrainSettings(**start.shaped(vars(training), asked.given))
            digest = value_digest([_digest(training), start.digest])
            return Recipe(f"{asked.preset}-{digest[:8]}", training, share, variant, start=start)
        return Recipe(f"{asked.preset}-{_digest(training)}", training, share, variant)

    def check_trainer(self, corpus: str, variant: str | None, arm: str) -> None:
        """Stops if a user's trainer is to train this arm, and cannot."""
        recipe, pacing = self.recipe(corpus, variant), arm.partition("_")[2]
        if not recipe.trainer:
            return
        if pacing and (pacing == KEEP_AUTO or self.pacing(pacing).follows != "time"):
            raise InputError(
                f"`{pacing}` pacing watches a model as it trains, so it cannot pace the trainer "
                f"{recipe.trainer}. Use a pacing such as sqrt or keep-80."
            )
        name = Path(paths.TRANSLATIONS).name.format(beam=self.beam(corpus))
        if not self._user_rules.writes(f"{self.folders(corpus, recipe, arm)[0]}/{name}"):
            wanted = paths.TEST_TRANSLATIONS.replace("{recipe}", recipe.trainer + "-{hash}")
            raise InputError(f"settings: trainer: no rule in rules.smk writes {wanted}.")

    def named(self, corpus: str, name: str) -> Recipe:
        settings = self._settings
        for share, variant in product(
            [1.0, *settings.budgets, TRIAL_BUDGET], [None, *settings.variants]
        ):
            if (recipe := self.recipe(corpus, variant, share)).name == name:
                return recipe
        raise InputError(
            f"the runs in {name} have other settings; the present ones give {self.recipe(corpus).name}."
        )

    def pacing(self, name: str, share: float = 1.0) -> Pacing:
        """Returns the named pacing. Without `curriculum.steps`, the training job works out T."""
        if name == KEEP_AUTO:
            return Pacing(steps=1)  # the training job narrows it to the best trial's share
        curriculum = self._settings.curriculum
        name = self._settings.pacings.get(name, name)
        return Pacing.named(name, curriculum.initial, _scaled(curriculum.steps, share))

    def pacing_files(self, name: str) -> list[str]:
        return [self._files.found(path, f"pacings.{name}") for path in self.pacing(name).files()]

    def arm_files(self, arm: str) -> list[str]:
        return [] if arm == "baseline" else self.pacing_files(arm.partition("_")[2])

    def arm_pacing(self, corpus: str, recipe: str, arm: str) -> Pacing:
        if arm == "baseline":
            return Pacing()
        scorer, _, name = arm.partition("_")
        pacing = self.pacing(name, self.named(corpus, recipe).share)
        return pacing.within(self._scorers.kept_share(corpus, scorer))

    def trials(self, corpus: str, variant: str | None, arm: str) -> dict[int, str]:
        """The records of the runs that choose a `keep-auto` arm's cut, by the percentage that each keeps."""
        scorer, _, pacing = arm.partition("_")
        if pacing != KEEP_AUTO:
            return {}
        if self._scorers.kept_share(corpus, scorer) < 1:
            raise InputError(f"{scorer} has its own `keep`. Give {KEEP_AUTO} its `filter` scorer.")
        recipe, name = self.recipe(corpus, variant, TRIAL_BUDGET), Path(paths.RUN_RECORD).name
        arms = {percent: f"{scorer}_keep-{percent}" for percent in TRIAL_PERCENTS} | {
            100: "baseline"
        }
        return {
            percent: f"{self.folders(corpus, recipe, arm)[0]}/{name}"
            for percent, arm in arms.items()
        }

    def run_trials(self, corpus: str, recipe: str, arm: str) -> dict[int, str]:
        return self.trials(corpus, self.named(corpus, recipe).variant, arm)

    def needs_baseline(self, corpus: str, recipe: str, arm: str) -> bool:
        pacing = self.arm_pacing(corpus, recipe, arm)
        return arm != "baseline" and (
            self.named(corpus, recipe).settings.arms_need_baseline()
            or pacing.follows == "perplexity"
            or (pacing.follows == "time" and pacing.steps is None)
        )

    def folders(
        self, corpus: str, recipe: Recipe, arm: str, seeds: Sequence[int] = ()
    ) -> list[str]:
        source = self._corpora[corpus]
        for part in ("dev", "test"):
            if getattr(source.split, part) == 0 and not getattr(source, part):
                raise InputError(
                    f"corpora.{corpus}.split.{part} is 0, but training needs a {part} set."
                )
        return [
            paths.RUN.format(corpus=corpus, recipe=recipe.name, arm=arm, seed=seed)
            for seed in seeds or self._settings.seeds
        ]

    def baselines(self, corpus: str, variant: str | None = None) -> list[str]:
        recipe = self.recipe(corpus, variant)
        if recipe.trainer:
            raise InputError(
                f"a baseline's own report needs gradatim's trainer, and not {recipe.trainer}. "
                "Build an experiment's page, which has the baseline's scores."
            )
        return self.folders(corpus, recipe, "baseline")

    def reverse_model(self, corpus: str) -> str:
        """The model that back-translates this corpus's monolingual text."""
        return self.baselines(corpus + REVERSE)[0] + "/model.pt"

    def run_files(self, corpus: str, folders: list[str]) -> list[str]:
        """What a report reads of these runs."""
        files = (
            paths.RUN_RECORD,
            paths.SERVED,
            paths.TRANSLATIONS,
            paths.TEST_SCORES,
        )
        names = [Path(each).name.format(beam=self.beam(corpus)) for each in files]
        return [f"{folder}/{name}" for folder in folders for name in names]


def _digest(training: TrainSettings) -> str:
    return hashlib.sha256(json.dumps(sorted(training.changed().items())).encode()).hexdigest()[:8]


def _scaled(steps: int | None, share: float) -> int | None:
    return steps and math.ceil(steps * share)
