"""Named recipes: ours, and the published ones."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from gradatim.scoring.errors import unknown
from gradatim.train.settings import TrainSettings

# Setting one of a pair sets aside the preset's other.
_ALTERNATIVES = (
    ("steps", "epochs"),
    ("batch_tokens", "batch_sentences"),
)
# A rate that suits Muon makes Adam diverge.
_USUAL_RATES = {"muon": 0.02, "adam": 0.002, "amsgrad": 0.002}


@dataclass(frozen=True)
class Preset:
    """Training settings, and the subwords and beam that go with them."""

    train: TrainSettings
    subwords: int = 4096
    joint: bool = True
    beam: int = 5


def overridden(values: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Returns a preset's values with a user's overrides, less the values that those replace."""
    values, defaults = dict(values), vars(TrainSettings())
    for key in overrides.keys() - defaults.keys():
        raise ValueError(unknown("key", key, defaults))
    # `false` switches off a setting that has no number by default.
    overrides = {
        key: None if str(value).lower() == "false" and defaults[key] is None else value
        for key, value in overrides.items()
    }
    for pair in _ALTERNATIVES:
        if any(overrides.get(key) is not None for key in pair):
            values |= dict.fromkeys(pair)
    if "warmup" in overrides:
        values["warmup_steps"] = None
    if overrides.get("architecture", "transformer") != "transformer":
        values |= {"gated": False, "bigrams": None, "shortcut": False}
    optimiser = str(overrides.get("optimiser", values["optimiser"]))
    if (optimiser == "muon") != (values["optimiser"] == "muon"):
        values["learning_rate"] = _USUAL_RATES.get(optimiser, values["learning_rate"])
    return values | dict(overrides)


def _noam_peak(width: int, warmup_steps: int) -> float:
    return float((width * warmup_steps) ** -0.5)


# On a CPU, the output layer and Muon would be half of a small model's update.
_OURS = TrainSettings(gated=True, negatives=1000, muon_block=64)
_PUBLISHED = TrainSettings(
    architecture="classic",
    norm="post",
    encoder_layers=6,
    decoder_layers=6,
    width=512,
    ffn_width=2048,
    heads=8,
    optimiser="adam",
    weight_decay=0,
    warmup=0,
    schedule="constant",
    evaluations=30,
)
_PLATANIOS = replace(
    _PUBLISHED,
    steps=100_000,
    batch_tokens=5120,
    optimiser="amsgrad",
    learning_rate=0.001,
    dropout=0.1,
)

PRESETS = {
    "micro": Preset(
        TrainSettings(decoder_layers=1, width=64, ffn_width=192, steps=150, batch_tokens=600)
    ),
    "tiny": Preset(replace(_OURS, ffn_width=192, bigrams=8191, steps=1750)),
    "small": Preset(
        replace(
            _OURS,
            encoder_layers=3,
            width=256,
            ffn_width=512,
            bigrams=32_749,
            shortcut=True,
            steps=4200,
            epochs=30,
            batch_tokens=2500,
            evaluations=5,
            learning_rate=0.012,
            embedding_learning_rate=0.012,
            weight_decay=0.1,
            bigram_dropout=0.3,
        ),
        subwords=8192,
    ),
    "base": Preset(
        replace(
            _OURS,
            encoder_layers=6,
            decoder_layers=6,
            width=512,
            ffn_width=1408,
            heads=8,
            steps=20_000,
            epochs=30,
            batch_tokens=8000,
            learning_rate=0.005,
            embedding_learning_rate=0.005,
            weight_decay=0.05,
            negatives=None,
            muon_block=None,
        ),
        subwords=8192,
    ),
    "bilstm": Preset(
        replace(
            _PUBLISHED,
            architecture="bilstm",
            encoder_layers=1,
            decoder_layers=1,
            width=256,
            tied=False,
            steps=None,
            epochs=5,
            patience=3,
            evaluations=10,
            learning_rate=0.001,
            clip=5,
            label_smoothing=0,
        )
    ),
    "platanios": Preset(_PLATANIOS, subwords=32_000, beam=10),
    "platanios-warmup": Preset(
        replace(
            _PLATANIOS, schedule="noam", warmup_steps=10_000, learning_rate=_noam_peak(512, 10_000)
        ),
        subwords=32_000,
        beam=10,
    ),
    "kulokoski": Preset(
        replace(
            _PUBLISHED,
            ffn_layers=3,
            tied=False,
            steps=None,
            epochs=30,
            batch_tokens=None,
            batch_sentences=64,
            max_output=40,
            adam_beta2=0.98,
            adam_epsilon=1e-9,
            schedule="noam",
            warmup_steps=15_000,
            learning_rate=_noam_peak(512, 15_000),
            dropout=0.01,
        ),
        subwords=32_000,
        joint=False,
        beam=1,
    ),
}
