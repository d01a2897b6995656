"""What every check is given, and the trainer that most of them build."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch

from gradatim.scoring.curriculum.pacing import Pacing
from gradatim.scoring.curriculum.shard_folder import ShardFolder
from gradatim.scoring.hardware.devices import Device
from gradatim.scoring.hardware.selection import Hardware
from gradatim.train.data.subwords import Subwords
from gradatim.train.engine.budget import Budget
from gradatim.train.engine.loop import Trainer
from gradatim.train.presets import PRESETS, overridden
from gradatim.train.settings import TrainSettings

Result = dict[str, Any]
_TOY = {"encoder_layers": 1, "decoder_layers": 1, "width": 16, "ffn_width": 32, "heads": 2}
_TOY_BUDGET = {"steps": 4, "batch_tokens": 200, "evaluations": 1, "max_output": 4}


@dataclass(frozen=True)
class Setup:
    shards: Path
    device: Device
    work: Path  # for runs, which carry on in the next call if one call is too short
    is_toy: bool

    def settings(self, preset: str, **changes: Any) -> TrainSettings:
        toy = _TOY | _TOY_BUDGET if self.is_toy else {}
        values = overridden(vars(PRESETS[preset].train), changes | toy)
        return replace(TrainSettings(**values), device=self.device)

    def hardware(self, precision: str = "auto") -> Hardware:
        return Hardware.choose(self.device, precision)

    def subwords(self) -> Subwords:
        return Subwords(*ShardFolder(self.shards).subword_models())

    def trainer(self, settings: TrainSettings, hardware: Hardware, steps: int) -> Trainer:
        """One for a baseline of this many updates."""
        settings = replace(settings, steps=steps, epochs=None)
        pairs = ShardFolder(self.shards).pairs().cut(settings.max_pieces)
        budget = Budget.of(settings, len(pairs), pairs.all_target_tokens())
        return Trainer(pairs, self.subwords().sizes(), settings, budget, Pacing(), 1, hardware)


def wait_for(hardware: Hardware) -> None:
    """Returns when the device has done all that was queued."""
    if hardware.kind == "gpu":
        torch.accelerator.synchronize()


def peak_gigabytes(hardware: Hardware) -> float | None:
    """The most memory that this process has reserved on a CUDA card."""
    return torch.cuda.max_memory_reserved() / 2**30 if hardware.device.type == "cuda" else None
