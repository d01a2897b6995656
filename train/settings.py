"""Training settings and presets. Plain dataclasses, so that a training host needs no pydantic."""

import math
from dataclasses import dataclass, fields, replace
from typing import Literal

_SHARES = ("label_smoothing", "momentum", "warmup", "decay", "weight_decay")


@dataclass(frozen=True)
class TrainSettings:
    """The defaults are the `tiny` preset."""

    encoder_layers: int = 2
    decoder_layers: int = 2
    width: int = 128
    ffn_width: int = 256
    heads: int = 4

    steps: int = 1300
    batch_tokens: int = 1000
    max_pieces: int = 512
    evaluations: int = 10

    learning_rate: float = 0.02
    embedding_learning_rate: float = 0.02
    momentum: float = 0.9
    weight_decay: float = 0.01
    warmup: float = 0.05
    decay: float = 0.7
    label_smoothing: float = 0.1

    device: Literal["auto", "cpu", "cuda"] = "auto"
    precision: Literal["auto", "bf16", "float32"] = "auto"

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if field.name in _SHARES:
                if not 0 <= value <= 1:
                    raise ValueError(f"`{field.name}` must be from 0 to 1, not {value}")
            elif not isinstance(value, str) and not 0 < value < math.inf:
                raise ValueError(f"`{field.name}` must be above 0, not {value}")
        if self.width % (2 * self.heads):
            raise ValueError(
                f"`width` ({self.width}) must be a multiple of twice `heads` ({self.heads})"
            )


PRESETS = {
    "tiny": TrainSettings(),
    "micro": replace(
        TrainSettings(), decoder_layers=1, width=64, ffn_width=192, steps=150, batch_tokens=600
    ),
}
