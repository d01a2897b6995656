"""The keys under `train` that say who trains, and from what model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter, ValidationError

from gradatim.scoring.errors import InputError
from gradatim.train.settings import TrainSettings
from gradatim.workflow.settings.corpora import Name

# Beside these, `train` holds the fields of `TrainSettings`.
CHOICES = ("preset", "trainer", "start_from")
# All that gradatim decides for a user's trainer.
BUDGET = ("steps", "epochs", "batch_tokens", "batch_sentences", "accumulation")


@dataclass(frozen=True)
class Training:
    """What `train`, under a variant's overrides, asks for."""

    preset: str
    settings: TrainSettings
    given: dict[str, Any]  # the settings that the user wrote
    trainer: str | None  # the name of the user's own
    start_from: str | None


def own_trainer(layers: Sequence[Mapping[str, Any]]) -> str | None:
    """The user's trainer that these overrides name, if any. It refuses settings that it would not get."""
    naming = [number for number, layer in enumerate(layers) if "trainer" in layer]
    if not naming or not (name := layers[naming[-1]]["trainer"]):
        return None
    for layer in layers[naming[-1] :]:
        for key in layer.keys() - {"preset", "trainer", *BUDGET}:
            raise InputError(
                f"settings: `{key}` has no effect on the trainer {name}. Set it in that rule; "
                f"gradatim gives it only a budget: {', '.join(BUDGET)}."
            )
    try:
        return str(TypeAdapter(Name).validate_python(name))
    except ValidationError:
        raise InputError(
            f"settings: trainer: {name!r} must be a name of lower-case letters, digits and hyphens."
        ) from None
