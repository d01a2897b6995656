"""Answers the rules' questions about training: which settings, which runs, and in which folders."""

import hashlib
import json
import math
from dataclasses import asdict, dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

from gradatim.scoring.curriculum.pacing import Pacing
from gradatim.scoring.errors import InputError
from gradatim.train.presets import PRESETS, Preset
from gradatim.train.settings import TrainSettings
from gradatim.workflow.jobs.plan import HARD_FIRST, REVERSE, Plan


@dataclass(frozen=True)
class Recipe:
    """Its name holds a hash of its settings, so that runs with other settings are kept."""

    name: str
    settings: TrainSettings
    share: float  # of the full budget


class RunPlan:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._settings = plan, plan.settings
        self._recipes: dict[tuple[str, str | None, float], Recipe] = {}

    def _default_preset(self, corpus: str) -> str:
        return self._plan.corpus(corpus).preset

    def preset(self, corpus: str) -> Preset:
        return PRESETS[str(self._settings.train.get("preset", self._default_preset(corpus)))]

    def subwords(self, corpus: str) -> dict[str, Any]:
        preset, given = self.preset(corpus), self._settings.subwords
        if isinstance(given.model, dict) and self._plan.is_reverse(corpus):
            return {"model": {"source": given.model["target"], "target": given.model["source"]}}
        if given.model:
            return {"model": given.model}
        learning = {"size": preset.subwords, "joint": preset.joint, "sample": given.sample}
        return learning | given.model_dump(exclude_unset=True, exclude={"model"})

    def own_subwords(self, corpus: str) -> list[str]:
        """The files of the user's SentencePiece models."""
        given = self._settings.subwords.model or {}
        names = [given] if isinstance(given, str) else list(given.values())
        for name in names:
            path = Path(name).expanduser().resolve()
            if path.parent == Path("data", corpus).resolve() and path.match("subwords*.model"):
                raise InputError(
                    f"subwords.model: {name} is where gradatim writes its own copy, and would be "
                    "overwritten. Move that file to another folder."
                )
        return [self._plan.files.found(name, "subwords.model") for name in names]

    def subword_models(self, corpus: str) -> list[str]:
        is_joint = self.subwords(corpus).get("joint", len(self.own_subwords(corpus)) == 1)
        names = ["subwords"] if is_joint else ["subwords", "subwords.target"]
        return [f"data/{corpus}/{name}.model" for name in names]

    def beam(self, corpus: str) -> int:
        return self._settings.decode.beam or self.preset(corpus).beam

    def recipe(self, corpus: str, variant: str | None = None, share: float = 1.0) -> Recipe:
        if (corpus, variant, share) not in self._recipes:
            preset, training = self._settings.training(self._default_preset(corpus), variant)
            training = replace(
                training,
                steps=_scaled(training.steps, share),
                warmup_steps=_scaled(training.warmup_steps, share),
                epochs=training.epochs and training.epochs * share,
            )
            name = f"{preset}-{_digest(training)}"
            self._recipes[corpus, variant, share] = Recipe(name, training, share)
        return self._recipes[corpus, variant, share]

    def named(self, corpus: str, name: str) -> Recipe:
        settings = self._settings
        for share, variant in product([1.0, *settings.budgets], [None, *settings.variants]):
            if (recipe := self.recipe(corpus, variant, share)).name == name:
                return recipe
        raise InputError(
            f"the runs in {name} have other settings; the present ones give {self.recipe(corpus).name}."
        )

    def pacing(self, name: str, share: float = 1.0) -> Pacing:
        """Without `curriculum.steps`, the training job works out T."""
        curriculum = self._settings.curriculum
        return Pacing.named(name, curriculum.initial, _scaled(curriculum.steps, share))

    def export_pacing(self, name: str) -> str:
        """Refuses an unfit name before any job runs."""
        Pacing.for_export(name, self._settings.curriculum.initial, steps=1)
        return json.dumps(name)

    def arm_pacing(self, corpus: str, recipe: str, arm: str) -> Pacing:
        if arm == "baseline":
            return Pacing()
        return self.pacing(arm.partition("_")[2], self.named(corpus, recipe).share)

    def needs_baseline(self, corpus: str, recipe: str, arm: str) -> bool:
        pacing = self.arm_pacing(corpus, recipe, arm)
        return arm != "baseline" and (
            self.named(corpus, recipe).settings.arms_need_baseline()
            or pacing.follows == "perplexity"
            or (pacing.follows == "time" and pacing.steps is None)
        )

    def _folders(self, corpus: str, recipe: Recipe, arm: str) -> list[str]:
        source = self._plan.corpus(corpus)
        for part in ("dev", "test"):
            if getattr(source.split, part) == 0 and not getattr(source, part):
                raise InputError(
                    f"corpora.{corpus}.split.{part} is 0, but training needs a {part} set."
                )
        return [
            f"data/{corpus}/runs/{recipe.name}/{arm}/seed-{seed}" for seed in self._settings.seeds
        ]

    def baselines(self, corpus: str, variant: str | None = None) -> list[str]:
        return self._folders(corpus, self.recipe(corpus, variant), "baseline")

    def reverse_model(self, corpus: str) -> str:
        """The model that back-translates this corpus's monolingual text."""
        return self.baselines(corpus + REVERSE)[0] + "/model.pt"

    def experiment(
        self, corpus: str, scorer: str, pacing: str, variant: str | None = None
    ) -> dict[str, Any]:
        """All that the report's job needs to be told."""
        self._plan.raw_scores(corpus, scorer)
        self.pacing(pacing)
        arms = {"baseline": "baseline", "curriculum": f"{scorer}_{pacing}"}
        controls = {"random": f"random_{pacing}", "hard-first": f"{scorer}{HARD_FIRST}_{pacing}"}

        def folders(arms: dict[str, str], share: float) -> dict[str, list[str]]:
            recipe = self.recipe(corpus, variant, share)
            return {name: self._folders(corpus, recipe, arm) for name, arm in arms.items()}

        return {
            "corpus": corpus,
            "scorer": scorer,
            "pacing": pacing,
            "variant": variant,
            "beam": self.beam(corpus),
            "subwords_wanted": self.subwords(corpus).get("size"),
            "folders": folders(arms | controls if self._settings.controls else arms, 1.0),
            "shorter": {share: folders(arms, share) for share in sorted(self._settings.budgets)},
            "timings": self._plan.timings(corpus, scorer),
            "credits": self._plan.credits(corpus),
        }

    def grid_reports(self) -> list[str]:
        """The experiments' JSON files that the index must build first."""
        grid = self._settings.grid
        if grid is None:
            return [] if built_reports() else ["reports/demo_rarity_sqrt.json"]
        cells = product(grid.corpora, ["", *self._settings.variants], grid.scorers, grid.pacings)
        return [
            str(Path("reports", variant, f"{corpus}_{scorer}_{pacing}.json"))
            for corpus, variant, scorer, pacing in cells
        ]


def built_reports() -> list[str]:
    patterns = "*_*_*.json", "*/*_*_*.json"
    return [str(path) for pattern in patterns for path in sorted(Path("reports").glob(pattern))]


def _digest(training: TrainSettings) -> str:
    """Defaults are left out, so that a release with a new setting keeps the runs' names."""
    changed = sorted(asdict(training).items() - asdict(TrainSettings()).items())
    return hashlib.sha256(json.dumps(changed).encode()).hexdigest()[:8]


def _scaled(steps: int | None, share: float) -> int | None:
    return steps and math.ceil(steps * share)
