"""Finds every kind of scorer, and makes scorers from users' settings."""

from functools import cache
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from typing import Any

from gradatim.scoring.errors import unknown
from gradatim.scoring.scorers.base import KINDS, Scorer

# The modules of this package that hold no scorer, and that import Polars.
_MACHINERY = {"inputs", "resumable", "running", "saved"}


@cache
def scorer_kinds() -> dict[str, type[Scorer]]:
    """The classes by kind: those in this package, and any that another package has defined."""
    for module in iter_modules([str(Path(__file__).parent)]):
        if module.name not in _MACHINERY:
            import_module(f"{__package__}.{module.name}")
    return KINDS


def built_in_scorers() -> dict[str, Scorer]:
    """Each kind that needs no settings is also a scorer of that name."""
    return {
        kind: scorer.model_construct()
        for kind, scorer in scorer_kinds().items()
        if not any(field.is_required() for field in scorer.model_fields.values())
    }


def parse_scorer(settings: Any) -> Scorer:
    """Makes the scorer that a dict of `kind` and other settings describes."""
    if isinstance(settings, Scorer):
        return settings
    if not isinstance(settings, dict):
        raise ValueError(f"give settings such as {{kind: rarity}}, not {settings!r}")
    if (kind := str(settings.get("kind"))) not in scorer_kinds():
        raise ValueError(unknown("`kind`", kind, scorer_kinds()))
    return scorer_kinds()[kind].model_validate(settings)
