"""Linear layers in 8-bit integers, which an x86 CPU multiplies about twice as fast as floats.

Each token has its own scale, so a score does not depend on what else is in the batch. A few of BERT's
channels are always large and would take up the whole range, so the usual input is subtracted first.
"""

from contextlib import ExitStack

import torch
from torch import Tensor, nn

# Weights get 7 bits, because AVX2 adds two products in 16 bits and more would overflow.
WEIGHT_TOP, INPUT_TOP = 63, 127


def has_int8() -> bool:
    return bool(torch.cpu.get_capabilities().get("avx2")) and torch.backends.mkldnn.is_available()


class Int8Linear(nn.Module):
    def __init__(self, layer: nn.Linear, usual: Tensor) -> None:
        super().__init__()
        weight = layer.weight
        self._scales = _scales(weight, WEIGHT_TOP)[:, 0]
        rounded = (weight / self._scales[:, None]).round_().to(torch.int8)
        self._packed = torch.ops.onednn.qlinear_prepack(rounded, None)
        self._zeros = torch.zeros(len(weight), dtype=torch.int64)
        self._usual, self._bias = usual, layer(usual)

    def forward(self, inputs: Tensor) -> Tensor:
        inputs = inputs - self._usual
        scales, zero = _scales(inputs, INPUT_TOP), INPUT_TOP + 1
        # The cast cuts off, so adding a half rounds. It is three times as fast by way of 16 bits.
        rounded = inputs.mul_(scales.reciprocal()).add_(zero + 0.5).to(torch.int16).to(torch.uint8)
        inputs_and_weights = rounded, 1.0, zero, self._packed, self._scales, self._zeros
        products = torch.ops.onednn.qlinear_pointwise(
            *inputs_and_weights, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return torch.addcmul(self._bias, products, scales, out=products)


def _scales(rows: Tensor, top: int) -> Tensor:
    largest = torch.maximum(rows.amax(-1, keepdim=True), -rows.amin(-1, keepdim=True))
    return largest.clamp_(min=1e-12) / top


@torch.no_grad()
def to_int8(model: nn.Module, pieces: Tensor) -> None:
    """Converts a model's linear layers in place. It runs on `pieces` to find each layer's mean input."""
    layers = {each: name for name, each in model.named_modules() if isinstance(each, nn.Linear)}
    usual = {}

    def record(layer: nn.Linear, inputs: tuple[Tensor]) -> None:
        usual[layer] = inputs[0].flatten(0, -2).mean(0)

    with ExitStack() as hooks:
        for layer in layers:
            hooks.enter_context(layer.register_forward_pre_hook(record))
        model.float()(input_ids=pieces)
    for layer, inputs in usual.items():
        model.set_submodule(layers[layer], Int8Linear(layer, inputs))
