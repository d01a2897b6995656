"""config.yaml, typed. Anything unknown or out of range is refused before a job runs."""

import os
from functools import reduce
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainValidator,
    TypeAdapter,
    ValidationError,
    field_validator,
    model_validator,
)

import gradatim.train.pilot  # noqa: F401 (it registers the one scorer that `scoring` may not import)
from gradatim.scoring.corpus.settings import SubwordSettings
from gradatim.scoring.curriculum.pacing import INITIAL_COMPETENCE
from gradatim.scoring.errors import InputError, unknown
from gradatim.scoring.exports.settings import ExportSettings
from gradatim.scoring.scorers.base import Scorer
from gradatim.scoring.scorers.registry import parse_scorer
from gradatim.scoring.settings import LISTED, Section, refuse_unknown_keys
from gradatim.train.evaluation.settings import (
    MECAB_MODULES,
    MOST_SEEDS,
    NEEDS_MECAB,
    WORTHWHILE_GAIN,
    Tokeniser,
)
from gradatim.train.presets import PRESETS, overridden
from gradatim.train.settings import WIDEST_BEAM, TrainSettings
from gradatim.workflow.settings.corpora import Corpus, Name, catalogue
from gradatim.workflow.settings.training import CHOICES, Training, own_trainer


def _distinct(values: list[Any]) -> list[Any]:
    if len(set(values)) < len(values):
        raise ValueError(f"{values} repeats a value")
    return values


def _checked_overrides(given: Any) -> Any:
    refuse_unknown_keys(given, [*CHOICES, *vars(TrainSettings())])
    return given or {}


_TRAIN_SETTINGS = TypeAdapter(TrainSettings)
type Distinct[Value] = Annotated[list[Value], LISTED, AfterValidator(_distinct)]
ScorerSettings = Annotated[Scorer, PlainValidator(parse_scorer)]
Overrides = Annotated[dict[str, Any], BeforeValidator(_checked_overrides)]


class Curriculum(Section):
    initial: float = Field(default=INITIAL_COMPETENCE, gt=0, le=1)
    steps: int | None = Field(default=None, ge=1, le=10**9)


class Decode(Section):
    beam: int | None = Field(default=None, ge=1, le=WIDEST_BEAM)
    tokeniser: Tokeniser | None = None

    @field_validator("tokeniser")
    @classmethod
    def _check_installed(cls, name: str | None) -> str | None:
        if name in MECAB_MODULES and not all(map(find_spec, MECAB_MODULES[name])):
            raise ValueError(NEEDS_MECAB.format(name))
        return name


class Grid(Section):
    corpora: Distinct[Name] = Field(min_length=1)
    scorers: Distinct[Name] = Field(default=["length", "rarity"], min_length=1)
    pacings: Distinct[Name] = Field(default=["linear", "sqrt"], min_length=1)


class Settings(Section):
    mirror: Path | None = None
    corpora: dict[Name, Corpus] = {}
    subwords: SubwordSettings = SubwordSettings()
    scorers: dict[Name, ScorerSettings] = {}
    pacings: dict[Name, Annotated[str, Field(pattern=r"\.py:\w+$")]] = {}  # FILE.py:FUNCTION
    table: Distinct[Name] = Field(default=["length", "rarity"], min_length=1)
    seeds: Distinct[Annotated[int, Field(ge=0, lt=2**32)]] = Field(
        default=[1, 2, 3], min_length=1, max_length=1000
    )
    max_seeds: int | None = Field(default=None, le=MOST_SEEDS)
    worthwhile_gain: float = Field(default=WORTHWHILE_GAIN, ge=0, le=100)
    metrics: Distinct[Name] = []
    lower_is_better: Distinct[Name] = []
    curriculum: Curriculum = Curriculum()
    train: Overrides = {}
    decode: Decode = Decode()
    export: ExportSettings = ExportSettings()
    tensorboard: bool = False
    controls: bool = False
    budgets: Distinct[Annotated[float, Field(gt=0, lt=1)]] = []
    variants: dict[Name, Overrides] = {}
    grid: Grid | None = None

    @field_validator("corpora", mode="before")
    @classmethod
    def _adjust_built_ins(cls, given: Any) -> Any:
        """Under a built-in name, settings without `train` adjust that corpus."""
        if not isinstance(given, dict):
            return given or {}
        return {
            str(name): {"based_on": name, **corpus}
            if name in catalogue() and isinstance(corpus, dict) and "train" not in corpus
            else corpus
            for name, corpus in given.items()
        }

    @field_validator("scorers", mode="before")
    @classmethod
    def _default_kinds(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given or {}
        return {
            name: {"kind": name, **value} if isinstance(value, dict) else value
            for name, value in given.items()
        }

    @field_validator("table")
    @classmethod
    def _check_columns(cls, names: list[str]) -> list[str]:
        if taken := {"id", "source", "target", "origin", "line"}.intersection(names):
            raise ValueError(
                f"a scorer cannot be called '{min(taken)}': the table has such a column"
            )
        return names

    @model_validator(mode="after")
    def _check_evaluation(self) -> Self:
        if self.max_seeds is not None and not 2 <= len(self.seeds) <= self.max_seeds:
            raise ValueError("`max_seeds` needs two `seeds` or more, and cannot be fewer than they")
        for name in set(self.lower_is_better) - set(self.metrics):
            raise ValueError(f"`lower_is_better` has {name}, which is not among your `metrics`")
        return self

    @model_validator(mode="after")
    def _check_training(self) -> Self:
        for preset in {"tiny", *(corpus.preset for corpus in self.corpora.values())}:
            for variant in (None, *self.variants):
                self.training(preset, variant)
        if self.train.get("start_from") and self.subwords.model_fields_set:
            raise ValueError("`train.start_from` brings its own subwords, so leave `subwords` out")
        return self

    def training(self, default_preset: str, variant: str | None = None) -> Training:
        """The preset in force, and its values under the user's, under the variant's."""
        if variant is not None and variant not in self.variants:
            raise InputError(
                f"{unknown('variant', variant, self.variants)} Name it under `variants:`."
            )
        written = [self.train, self.variants[variant] if variant else {}]
        chosen, trainer = written[0] | written[1], own_trainer(written)
        layers = [{key: each[key] for key in each if key not in CHOICES} for each in written]
        preset, start = str(chosen.get("preset", default_preset)), chosen.get("start_from")
        if preset not in PRESETS:
            raise InputError(f"settings: {unknown('preset', preset, PRESETS)}")
        try:
            values = reduce(overridden, layers, vars(PRESETS[preset].train))
            settings = _TRAIN_SETTINGS.validate_python(values)
        except ValidationError as error:
            raise _refusal(error, f"variants.{variant}" if variant else "train") from None
        start = str(start) if start and not trainer else None
        return Training(preset, settings, layers[0] | layers[1], trainer, start)

    def mirror_folder(self) -> Path | None:
        folder = self.mirror or os.environ.get("GRADATIM_MIRROR")
        return Path(folder).expanduser() if folder else None


def load_settings(config: dict[str, Any]) -> Settings:
    try:
        return Settings.model_validate(config)
    except ValidationError as error:
        raise _refusal(error) from None


def _refusal(error: ValidationError, *section: str) -> InputError:
    first = error.errors()[0]
    key = ".".join(str(part) for part in (*section, *first["loc"]) if part != "[key]")
    message = first["msg"].removeprefix("Value error, ")
    if first["type"] not in ("value_error", "missing"):
        message += f" (got {first['input']!r})"
    return InputError(f"settings: {key}: {message}" if key else f"settings: {message}")
