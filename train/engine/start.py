"""An earlier run, whose model a new run starts from. Reading about it needs no torch."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gradatim.scoring.errors import InputError
from gradatim.scoring.storage.files import read_json
from gradatim.train.settings import TrainSettings

# The settings that say which weights a model has, and what it computes with them.
SHAPE = (
    *("architecture", "norm", "encoder_layers", "decoder_layers", "width", "ffn_width"),
    *("ffn_layers", "heads", "tied", "bigrams", "gated", "shortcut"),
)


@dataclass(frozen=True)
class StartingModel:
    path: Path
    digest: str  # of the file's content
    shape: dict[str, Any]
    has_joint_subwords: bool

    @classmethod
    def read(cls, run: Path) -> "StartingModel":
        """`run` is a finished run's folder, or the model.pt in it."""
        folder = run.parent if run.name == "model.pt" else run
        model, about = folder / "model.pt", folder / "run.json"
        if not (model.is_file() and about.is_file()):
            raise InputError(
                f"cannot start from {run}: it is not a run's folder, with model.pt and run.json. "
                "`gradatim runs` lists the folders."
            )
        record = read_json(about)
        settings = TrainSettings(**record["settings"])
        with model.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        shape = {key: getattr(settings, key) for key in SHAPE}
        return cls(model, digest, shape, record["joint_vocabulary"])

    def shaped(self, values: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
        """Returns training settings with this model's shape. Those that the user has `given` must agree."""
        for key, value in self.shape.items():
            if key in given and values[key] != value:
                raise InputError(
                    f"`{key}` is {given[key]}, but {self.path} has {value}. A run takes its shape "
                    f"from the model that it starts from, so leave `{key}` out."
                )
        return {**values, **self.shape}
