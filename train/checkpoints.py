"""A trained model in one file, with its settings and subwords. Loading runs no pickled code."""

from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from torch import Tensor

from scoring.hardware import Hardware
from scoring.storage import check_version, versioned, written_aside
from train.models.transformer import Transformer
from train.settings import TrainSettings
from train.translate import Translator


@dataclass(frozen=True)
class Checkpoint:
    settings: TrainSettings
    subword_model: bytes
    weights: dict[str, Tensor]
    step: int

    def save(self, path: Path) -> None:
        with written_aside(path) as scratch:
            torch.save(versioned({**vars(self), "settings": asdict(self.settings)}), scratch)

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        content = torch.load(path, map_location="cpu", weights_only=True)
        check_version(content, path)
        return cls(
            TrainSettings(**content["settings"]),
            content["subword_model"],
            content["weights"],
            content["step"],
        )

    def translator(self) -> Translator:
        hardware = Hardware.choose(self.settings.device, self.settings.precision)
        model = Transformer(self.settings, vocabulary=len(self.weights["embedding.weight"]))
        model.load_state_dict(self.weights)
        return Translator(
            model.to(hardware.device), self.subword_model, hardware, self.settings.max_pieces
        )
