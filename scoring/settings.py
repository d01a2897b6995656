"""The base of every section of the settings."""

from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

from gradatim.scoring.errors import unknown


def refuse_unknown_keys(given: object, known: Iterable[str]) -> None:
    for key in given if isinstance(given, dict) else ():
        if key not in known:
            raise ValueError(unknown("key", str(key), known))


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: Any) -> Any:
        refuse_unknown_keys(given, cls.model_fields)
        return {} if given is None else given  # YAML's reading of a heading with nothing under it


def is_word(value: object, word: str) -> bool:
    """Whether a value is `true` or `false`. Nested `--config` values all arrive as text."""
    return isinstance(value, bool | str) and str(value).lower() == word


# Lets `false` switch off a limit, as it switches off the steps that have no number.
OR_OFF = BeforeValidator(lambda value: None if is_word(value, "false") else value)
# Lets one value stand for a list of it.
LISTED = BeforeValidator(lambda value: [value] if isinstance(value, int | float | str) else value)
