"""The Transformer's layers, in two styles.

Ours has rotary positions, normalised queries and keys, squared ReLU, no gains or biases, and
branches that start at zero. The classic one is that of Vaswani et al. (2017).
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from gradatim.train.models.dropout import Dropout
from gradatim.train.settings import TrainSettings

KeysValues = tuple[Tensor, Tensor]  # each [rows, heads, length, head width]


def _is_classic(settings: TrainSettings) -> bool:
    return settings.architecture == "classic"


def normalised(states: Tensor) -> Tensor:
    """Layer norm with no gain or bias, in the precision of its input."""
    if states.is_cpu:
        return functional.layer_norm(states, states.shape[-1:])
    with torch.autocast(states.device.type, enabled=False):  # or a GPU would copy it to float32
        return functional.layer_norm(states, states.shape[-1:])


class _PlainNorm(nn.Module):
    def forward(self, states: Tensor) -> Tensor:
        return normalised(states)


def layer_norm(settings: TrainSettings) -> nn.Module:
    return nn.LayerNorm(settings.width) if _is_classic(settings) else _PlainNorm()


def _rotated(heads: Tensor, rotations: Tensor) -> Tensor:
    """Turns each pair of values by its angle. `rotations` holds the cosines and sines: [..., pairs, 2]."""
    pairs = heads.float().unflatten(-1, (-1, 2))
    if torch.compiler.is_compiling():  # the compiler cannot fuse complex numbers
        cosines, sines = rotations[..., :1], rotations[..., 1:]
        signs = torch.arange(2, device=heads.device) * 2 - 1
        turned: Tensor = pairs * cosines + pairs.flip(-1) * sines * signs
    else:
        turned = torch.view_as_real(torch.view_as_complex(pairs) * torch.view_as_complex(rotations))
    return turned.flatten(-2).to(heads.dtype)


def _linear(settings: TrainSettings, inputs: int, outputs: int, last: bool = False) -> nn.Linear:
    layer = nn.Linear(inputs, outputs, bias=_is_classic(settings))
    if _is_classic(settings):
        nn.init.xavier_uniform_(layer.weight)
        nn.init.zeros_(layer.bias)
    else:
        nn.init.normal_(layer.weight, std=0 if last else inputs**-0.5)
    return layer


class Residual(nn.Module):
    """The path around a branch: its norm, before or after, and its dropout."""

    def __init__(self, settings: TrainSettings, dropout: float) -> None:
        super().__init__()
        self.norm, self.dropout = layer_norm(settings), Dropout(dropout)
        self.is_post = settings.norm == "post"

    def enter(self, states: Tensor) -> Tensor:
        entering: Tensor = states if self.is_post else self.norm(states)
        return entering

    def leave(self, states: Tensor, change: Tensor) -> Tensor:
        states = states + self.dropout(change)
        leaving: Tensor = self.norm(states) if self.is_post else states
        return leaving


class Attention(nn.Module):
    def __init__(self, settings: TrainSettings) -> None:
        super().__init__()
        width, self.heads = settings.width, settings.heads
        self.query, self.key, self.value = (_linear(settings, width, width) for _ in range(3))
        self.output = _linear(settings, width, width, last=True)

    def keys_values(
        self, states: Tensor, rotations: Tensor | None, shortcut: Tensor | None = None
    ) -> KeysValues:
        values = self.value(states) if shortcut is None else self.value(states) + shortcut
        return self._to_heads(self.key(states), rotations), self._to_heads(values, None)

    def forward(
        self, states: Tensor, rotations: Tensor | None, memory: KeysValues, mask: Tensor | None
    ) -> Tensor:
        # On a CPU, with rows this short, the fused kernel is slower and gains nothing from threads.
        if states.device.type != "cpu":
            queries = self._to_heads(self.query(states), rotations)
            mask = None if mask is None else mask.to(queries.dtype)
            mixed = functional.scaled_dot_product_attention(queries, *memory, mask)
        else:
            mixed = self.weights(states, rotations, memory, mask) @ memory[1]
        output: Tensor = self.output(mixed.transpose(1, 2).flatten(2))
        return output

    def weights(
        self, states: Tensor, rotations: Tensor | None, memory: KeysValues, mask: Tensor | None
    ) -> Tensor:
        """Returns the attention weights as [rows, heads, queries, keys]. `mask` is added to the scores."""
        queries = self._to_heads(self.query(states), rotations)
        scores, scale = queries @ memory[0].mT, queries.shape[-1] ** -0.5
        return (scores * scale if mask is None else mask.add(scores, alpha=scale)).softmax(-1)

    def _to_heads(self, projected: Tensor, rotations: Tensor | None) -> Tensor:
        heads: Tensor = projected.unflatten(-1, (self.heads, -1))  # [rows, length, heads, width]
        if rotations is not None:
            heads = _rotated(normalised(heads), rotations)
        # A GPU's fused attention takes any strides.
        return heads.transpose(1, 2).contiguous() if heads.is_cpu else heads.transpose(1, 2)


class FeedForward(nn.Module):
    def __init__(self, settings: TrainSettings) -> None:
        super().__init__()
        width, inner = settings.width, settings.ffn_width
        self.squares = not _is_classic(settings) and not settings.gated
        self.up = _linear(settings, width, inner)
        self.gate = _linear(settings, width, inner) if settings.gated else None
        self.middle = nn.ModuleList(
            _linear(settings, inner, inner) for _ in range(settings.ffn_layers - 2)
        )
        self.down = _linear(settings, inner, width, last=True)

    def forward(self, states: Tensor) -> Tensor:
        flat = states.flatten(0, 1)
        active = self.up(flat)
        active = active * functional.silu(self.gate(flat)) if self.gate else active.relu_()
        for layer in self.middle:
            active = layer(active).relu_()
        output: Tensor = self.down(active * active if self.squares else active)
        return output.view(states.shape)


class Layer(nn.Module):
    """An encoder layer. One that `decodes` also attends to the source."""

    def __init__(self, settings: TrainSettings, dropout: float, decodes: bool) -> None:
        super().__init__()
        self.attention = Attention(settings)
        if decodes:
            self.source_attention = Attention(settings)
            self.around_source = Residual(settings, dropout)
        self.feed_forward = FeedForward(settings)
        self.around_attention = Residual(settings, dropout)
        self.around_feed_forward = Residual(settings, dropout)

    def forward(
        self,
        states: Tensor,
        rotations: Tensor | None,
        mask: Tensor | None,
        source: KeysValues | None = None,
        source_mask: Tensor | None = None,
        past: KeysValues | None = None,
    ) -> tuple[Tensor, KeysValues]:
        entering = self.around_attention.enter(states)
        keys, values = self.attention.keys_values(entering, rotations)
        if past:
            keys, values = torch.cat([past[0], keys], dim=2), torch.cat([past[1], values], dim=2)
        change = self.attention(entering, rotations, (keys, values), mask)
        states = self.around_attention.leave(states, change)
        if source:
            # A sentence's hypotheses attend to its source as one row of queries, so it is never copied.
            entering = self.around_source.enter(states).view(len(source[0]), -1, states.shape[-1])
            change = self.source_attention(entering, rotations, source, source_mask)
            states = self.around_source.leave(states, change.view(states.shape))
        change = self.feed_forward(self.around_feed_forward.enter(states))
        return self.around_feed_forward.leave(states, change), (keys, values)
