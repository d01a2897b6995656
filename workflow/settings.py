"""config.yaml, typed. Anything unknown or out of range is refused before a job runs."""

import os
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    Field,
    TypeAdapter,
    ValidationError,
    field_validator,
    model_validator,
)

from scoring.corpus.settings import SubwordSettings
from scoring.errors import InputError, unknown
from scoring.scorers.settings import KINDS, Scorer
from scoring.sections import Section, refuse_unknown_keys
from train.settings import PRESETS, TrainSettings
from workflow.corpora import Corpus, catalogue


def _checked_name(name: str) -> str:
    if not name or name.strip("abcdefghijklmnopqrstuvwxyz0123456789-"):
        raise ValueError(f"the name '{name}' may hold only lower-case letters, digits and hyphens")
    return name


Name = Annotated[str, AfterValidator(_checked_name)]


class Curriculum(Section):
    initial: float = Field(default=0.01, gt=0, le=1)
    steps: int | None = Field(default=None, ge=1)


class Decode(Section):
    beam: int = Field(default=5, ge=1, le=100)


class Settings(Section):
    mirror: Path | None = None
    corpora: dict[Name, Corpus] = {}
    subwords: SubwordSettings = SubwordSettings()
    scorers: dict[Name, Annotated[Scorer, Field(discriminator="kind")]] = {}
    table: list[Name] = Field(default=["length", "rarity"], min_length=1)
    seeds: list[Annotated[int, Field(ge=0, lt=2**32)]] = Field(default=[1, 2, 3], min_length=1)
    curriculum: Curriculum = Curriculum()
    train: dict[str, Any] = {}
    decode: Decode = Decode()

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
    def _check_kinds(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given or {}
        scorers = {
            name: {"kind": name, **value} if isinstance(value, dict) else value
            for name, value in given.items()
        }
        for name, scorer in scorers.items():
            if isinstance(scorer, dict) and str(scorer["kind"]) not in KINDS:
                raise ValueError(f"{name}: {unknown('`kind`', str(scorer['kind']), KINDS)}")
        return scorers

    @field_validator("seeds", "table", mode="before")
    @classmethod
    def _listed(cls, given: Any) -> Any:
        return [given] if isinstance(given, int | str) else given

    @field_validator("seeds", "table")
    @classmethod
    def _check_distinct(cls, values: list[Any]) -> list[Any]:
        if len(set(values)) < len(values):
            raise ValueError(f"{values} repeats a value")
        return values

    @field_validator("table")
    @classmethod
    def _check_columns(cls, names: list[str]) -> list[str]:
        if taken := {"id", "source", "target", "origin", "line"}.intersection(names):
            raise ValueError(
                f"a scorer cannot be called '{min(taken)}': the table has such a column"
            )
        return names

    @field_validator("train", mode="before")
    @classmethod
    def _check_train_keys(cls, given: Any) -> Any:
        refuse_unknown_keys(given, ["preset", *(field.name for field in fields(TrainSettings))])
        return given or {}

    @model_validator(mode="after")
    def _check_training(self) -> Self:
        for preset in {"tiny", *(corpus.preset for corpus in self.corpora.values())}:
            self.training(preset)
        return self

    def training(self, corpus_preset: str) -> tuple[str, TrainSettings]:
        """The preset in force, and its values under the user's."""
        overrides = dict(self.train)
        preset = str(overrides.pop("preset", corpus_preset))
        if preset not in PRESETS:
            raise InputError(f"settings: {unknown('preset', preset, PRESETS)}")
        try:
            return preset, TypeAdapter(TrainSettings).validate_python(
                {**vars(PRESETS[preset]), **overrides}
            )
        except ValidationError as error:
            raise _refusal(error, "train") from None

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
