"""Does training and search on the device give what the CPU gives in float32?"""

import copy
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils import parameters_to_vector

from benchmarks.gpu.setup import Result, Setup
from gradatim.scoring.curriculum.shard_folder import ShardFolder
from gradatim.scoring.hardware.selection import Hardware
from gradatim.train.decoding.teacher_forcing import teacher_force
from gradatim.train.decoding.translate import Translator
from gradatim.train.engine.checkpoints import load_tensors, save_tensors
from gradatim.train.engine.loop import Trainer

CPU = Hardware(torch.device("cpu"))
_SMALL = {"encoder_layers": 2, "decoder_layers": 2, "width": 128, "ffn_width": 256, "heads": 4}
# By name, a preset and what is changed in it.
ARCHITECTURES: dict[str, tuple[str, dict[str, Any]]] = {
    "transformer": ("tiny", {"shortcut": True}),
    "classic": ("platanios", {**_SMALL, "batch_tokens": 1000}),
    "bilstm": ("bilstm", {"width": 128}),
}
# A fresh model has branches of zeros, which would hide faults. So the CPU trains it first.
PRETRAINING_UPDATES, COMPARED_UPDATES, SENTENCES = 60, 8, 40
# The largest relative errors. cuDNN's LSTM multiplies in TF32, whatever is asked for.
LOSS_LIMITS = {"float32": 0.002, "fp16": 0.01, "bf16": 0.02}
GRADIENT_LIMITS = {"float32": 0.01, "fp16": 0.05, "bf16": 0.15}
# A near tie between two pieces may go either way, and the rest of the sentence with it.
DIFFERING_LINE_LIMITS = {"float32": 0.1, "fp16": 0.3, "bf16": 0.5}


def check_architecture(setup: Setup, name: str, cuda_graphs: bool = False) -> Result:
    preset, changes = ARCHITECTURES[name]
    settings = setup.settings(preset, **changes, dropout=0.0, patience=None)
    pretraining = 3 if setup.is_toy else PRETRAINING_UPDATES
    steps = 2 * (pretraining + COMPARED_UPDATES)
    reference = setup.trainer(settings, CPU, steps)
    for _ in range(pretraining):
        reference.update()
    start = copy.deepcopy(reference.state())

    def resumed(hardware: Hardware, state: dict[str, Any]) -> Trainer:
        trainer = setup.trainer(replace(settings, cuda_graphs=cuda_graphs), hardware, steps)
        save_tensors(state, setup.work / "state.pt")
        trainer.restore(load_tensors(setup.work / "state.pt"))
        return trainer

    def observe(hardware: Hardware) -> dict[str, Any]:
        trainer = resumed(hardware, start)
        translator = Translator(trainer.model, setup.subwords(), hardware, settings)
        dev = ShardFolder(setup.shards).held_out("dev")
        sources, references = dev.sources[:SENTENCES], dev.references[:SENTENCES]
        seen: dict[str, Any] = {
            "dev_loss": teacher_force(
                trainer.model, *translator.encode(sources, references), hardware
            ).loss(),
            "greedy": translator.translate(sources, beam=1),
            "beam": translator.translate(sources, beam=5),
            "gradients": _next_gradients(resumed(hardware, start)),
            "losses": _losses(trainer, COMPARED_UPDATES // 2),
        }
        halfway = resumed(hardware, trainer.state())
        seen["losses"] += _losses(trainer, COMPARED_UPDATES // 2)
        seen["resumed_losses"] = _losses(halfway, COMPARED_UPDATES // 2)
        return seen

    expected = observe(CPU)
    precisions = dict.fromkeys(["float32", "fp16", setup.hardware().precision])
    found = {each: _compared(observe(setup.hardware(each)), expected, each) for each in precisions}
    return {"passed": all(each["passed"] for each in found.values()), **found}


def _next_gradients(trainer: Trainer) -> Tensor:
    trainer.compute_gradients()
    gradients = [each.grad for each in trainer.model.parameters() if each.grad is not None]
    return parameters_to_vector(each.contiguous() for each in gradients).cpu()


def _losses(trainer: Trainer, updates: int) -> list[float]:
    losses = []
    for _ in range(updates):
        trainer.loss.zero_()
        trainer.update()
        losses.append(trainer.loss.item())
    return losses


def relative_error(found: Any, expected: Any) -> float:
    found, expected = (torch.as_tensor(each, dtype=torch.float64) for each in (found, expected))
    return float((found - expected).norm() / expected.norm())


def _compared(found: dict[str, Any], expected: dict[str, Any], precision: str) -> Result:
    def differing(key: str) -> float:
        pairs = zip(found[key], expected[key], strict=True)
        return sum(ours != theirs for ours, theirs in pairs) / len(expected[key])

    def error(key: str) -> float:
        return relative_error(found[key], expected[key])

    resume = relative_error(found["resumed_losses"], found["losses"][COMPARED_UPDATES // 2 :])
    checks = {
        "dev_loss": (error("dev_loss"), LOSS_LIMITS),
        "gradients": (error("gradients"), GRADIENT_LIMITS),
        "update_losses": (error("losses"), LOSS_LIMITS),
        "resume": (resume, LOSS_LIMITS),
        "greedy_lines": (differing("greedy"), DIFFERING_LINE_LIMITS),
        "beam_lines": (differing("beam"), DIFFERING_LINE_LIMITS),
    }
    failed = [name for name, (value, limits) in checks.items() if not value <= limits[precision]]
    return {
        "passed": not failed,
        "failed": failed,
        **{name: each[0] for name, each in checks.items()},
    }
