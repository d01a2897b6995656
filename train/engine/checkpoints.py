"""A trained model in one file, with its settings and subwords. Loading runs no pickled code."""

import pickle
import zipfile
import zlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from gradatim.scoring.errors import InputError
from gradatim.scoring.hardware.selection import Hardware
from gradatim.scoring.storage.files import check_version, versioned
from gradatim.scoring.storage.tensors import write_tensors
from gradatim.train.cost import gpu_gigabytes
from gradatim.train.data.subwords import Subwords
from gradatim.train.decoding.translate import Translator
from gradatim.train.models import build_model
from gradatim.train.settings import TrainSettings

MODEL = "model.pt"
_DAMAGE = (
    RuntimeError,
    EOFError,
    OSError,
    ValueError,
    pickle.UnpicklingError,
    zipfile.BadZipFile,
    zlib.error,
)


def find_model(run: Path) -> Path:
    """Returns the model of a run's folder, or `run` itself if it is a file."""
    model = run / MODEL if run.is_dir() else run
    if not model.is_file():
        below = next(iter(sorted(run.rglob(MODEL))), None)
        hint = f"Try {below.parent}" if below else "A report's JSON gives each run's `folder`"
        raise InputError(f"there is no trained model at {model}. {hint}.")
    return model


def hardware_for(settings: TrainSettings, vocabulary: int) -> Hardware:
    return Hardware.choose(settings.device, settings.precision, gpu_gigabytes(settings, vocabulary))


def save_tensors(content: dict[str, Any], path: Path) -> None:
    write_tensors(versioned(content), path)


def load_tensors(path: Path) -> dict[str, Any]:
    try:
        with zipfile.ZipFile(path) as archive:  # torch writes checksums, but does not check them
            if archive.testzip():
                raise zipfile.BadZipFile
        content = torch.load(path, map_location="cpu", weights_only=True)
    except _DAMAGE as error:
        raise InputError(f"{path} is damaged, or is not a gradatim checkpoint.") from error
    if not isinstance(content, dict) or "format" not in content:
        raise InputError(f"{path} is not a gradatim checkpoint.")
    check_version(content, path)
    del content["format"]
    return content


@dataclass(frozen=True)
class Checkpoint:
    settings: TrainSettings
    weights: dict[str, Tensor]
    step: int
    subword_model: bytes
    target_subword_model: bytes | None = None

    def save(self, path: Path) -> None:
        save_tensors({**vars(self), "settings": asdict(self.settings)}, path)

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        content = load_tensors(path)
        return cls(TrainSettings(**content.pop("settings")), **content)

    def translator(self, hardware: Hardware | None = None) -> Translator:
        subwords = Subwords(self.subword_model, self.target_subword_model)
        hardware = hardware or hardware_for(self.settings, subwords.sizes()[-1])
        model = build_model(self.settings, subwords.sizes())
        model.load_state_dict(self.weights)
        return Translator(model.to(hardware.device), subwords, hardware, self.settings)
