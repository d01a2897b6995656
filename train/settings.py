"""Training settings. A plain dataclass, so that a training host needs no pydantic."""

from dataclasses import dataclass, fields
from typing import Any, Literal

from gradatim.scoring.errors import check_type
from gradatim.scoring.hardware.devices import Device, Precision

# Raise it when the same data, settings and seed give another model, so that stored runs are not reused.
TRAINING_VERSION = 1
WIDEST_BEAM = 100
# Far above real use, and below what would exhaust memory or never end.
_LARGEST = {
    **dict.fromkeys(["encoder_layers", "decoder_layers", "ffn_layers", "processes"], 256),
    **dict.fromkeys(["learning_rate", "embedding_learning_rate"], 1e30),
    **dict.fromkeys(["width", "heads", "max_pieces", "max_output", "accumulation"], 32_768),
    **dict.fromkeys(["ffn_width", "epochs", "evaluations", "batch_sentences"], 200_000),
}
_LARGEST_OTHER = 20_000_000
_SHARES = ("label_smoothing", "warmup", "decay", "weight_decay")
_BELOW_ONE = ("momentum", "adam_beta2", "dropout", "bigram_dropout", "average")


@dataclass(frozen=True)
class TrainSettings:
    """The model and its training. A new field's default must give what stored checkpoints had."""

    architecture: Literal["transformer", "classic", "bilstm"] = "transformer"
    norm: Literal["pre", "post"] = "pre"
    encoder_layers: int = 2
    decoder_layers: int = 2
    width: int = 128
    ffn_width: int = 256
    ffn_layers: int = 2
    heads: int = 4
    tied: bool = True
    bigrams: int | None = None
    gated: bool = False
    shortcut: bool = False

    steps: int | None = 1300
    epochs: float | None = None
    patience: int | None = None
    batch_tokens: int | None = 1000
    batch_sentences: int | None = None
    accumulation: int = 1
    max_pieces: int = 512
    max_output: int | None = None
    evaluations: int = 10

    optimiser: Literal["muon", "adam", "amsgrad"] = "muon"
    learning_rate: float = 0.02
    embedding_learning_rate: float = 0.02
    momentum: float = 0.9
    muon_block: int | None = None
    adam_beta2: float = 0.999
    adam_epsilon: float = 1e-8
    weight_decay: float = 0.01
    clip: float | None = None
    schedule: Literal["linear", "cosine", "constant", "noam"] = "linear"
    warmup: float = 0.05
    warmup_steps: int | None = None
    decay: float = 0.7

    label_smoothing: float = 0.1
    negatives: int | None = None
    dropout: float | Literal["auto"] = "auto"
    bigram_dropout: float = 0.0
    average: float = 0.0

    device: Device = "auto"
    precision: Precision = "auto"
    processes: int = 1
    compile: bool = False
    cuda_graphs: bool = False

    def __post_init__(self) -> None:
        for field in fields(self):
            check_type(field.name, getattr(self, field.name), field.type)
            _check_range(field.name, getattr(self, field.name))
        if self.architecture != "bilstm" and self.width % (2 * self.heads):
            raise ValueError(
                f"`width` ({self.width}) must be a multiple of twice `heads` ({self.heads})"
            )
        if self.width % 2:
            raise ValueError(f"`width` ({self.width}) must be even")
        if self.device == "mps" and self.processes > 1:
            raise ValueError("with `device: mps`, `processes` must be 1")
        if self.ffn_layers < 2:
            raise ValueError("`ffn_layers` must be 2 or more")
        if self.steps is None and self.epochs is None:
            raise ValueError("give `steps` or `epochs`")
        if (self.batch_tokens is None) == (self.batch_sentences is None):
            raise ValueError("give either `batch_tokens` or `batch_sentences`")

    def changed(self) -> dict[str, Any]:
        """The settings that differ from the defaults. Names made from them outlast a new setting."""
        defaults = vars(TrainSettings())
        return {key: value for key, value in vars(self).items() if value != defaults[key]}

    def arms_need_baseline(self) -> bool:
        """Whether only a finished baseline can say how many tokens the other arms get."""
        return self.batch_sentences is not None or self.patience is not None


def _check_range(name: str, value: float | str | None) -> None:
    if value is None or isinstance(value, str | bool):
        return
    if name in _SHARES:
        valid, wanted = 0 <= value <= 1, "from 0 to 1"
    elif name in _BELOW_ONE:
        valid, wanted = 0 <= value < 1, "at least 0 and below 1"
    else:
        largest = _LARGEST.get(name, _LARGEST_OTHER)
        valid, wanted = 0 < value <= largest, f"above 0 and at most {largest:,}"
    if not valid:
        raise ValueError(f"`{name}` must be {wanted}, not {value}")
