"""A pre-norm Transformer that learns fast on a small budget.

Rotary positions, normalised queries and keys, squared ReLU, no gains or biases, one embedding table
for source, target and output, and residual branches that start at zero.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from scoring.curriculum.shard_folder import PAD
from train.packing import Batch, Rows
from train.settings import TrainSettings

ROTARY_BASE = 100.0
KeysValues = tuple[Tensor, Tensor]  # each [rows, heads, length, head width]


def _norm(states: Tensor) -> Tensor:
    return functional.layer_norm(states, states.shape[-1:])


def _linear(inputs: int, outputs: int, zero: bool = False) -> nn.Linear:
    layer = nn.Linear(inputs, outputs, bias=False)
    nn.init.normal_(layer.weight, std=0 if zero else inputs**-0.5)
    return layer


class Attention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key, self.value = (_linear(width, width) for _ in range(3))
        self.output = _linear(width, width, zero=True)

    def keys_values(self, states: Tensor, turns: Tensor) -> KeysValues:
        values = self.value(states).unflatten(-1, (self.heads, -1)).transpose(1, 2)
        return self._to_heads(self.key(states), turns), values

    def forward(
        self, states: Tensor, turns: Tensor, memory: KeysValues, mask: Tensor | None
    ) -> Tensor:
        queries = self._to_heads(self.query(states), turns)
        mixed = functional.scaled_dot_product_attention(queries, *memory, mask)
        output: Tensor = self.output(mixed.transpose(1, 2).flatten(2))
        return output

    def _to_heads(self, projected: Tensor, turns: Tensor) -> Tensor:
        heads = _norm(
            projected.unflatten(-1, (self.heads, -1))
        )  # [rows, length, heads, head width]
        pairs = torch.view_as_complex(heads.float().unflatten(-1, (-1, 2)))
        return torch.view_as_real(pairs * turns).flatten(-2).to(projected.dtype).transpose(1, 2)


class FeedForward(nn.Module):
    def __init__(self, width: int, inner: int) -> None:
        super().__init__()
        self.up, self.down = _linear(width, inner), _linear(inner, width, zero=True)

    def forward(self, states: Tensor) -> Tensor:
        active = self.up(states.flatten(0, 1)).relu_()
        output: Tensor = self.down(active * active)
        return output.view(states.shape)


class EncoderLayer(nn.Module):
    def __init__(self, settings: TrainSettings) -> None:
        super().__init__()
        self.attention = Attention(settings.width, settings.heads)
        self.feed_forward = FeedForward(settings.width, settings.ffn_width)

    def forward(self, states: Tensor, turns: Tensor, mask: Tensor) -> Tensor:
        normed = _norm(states)
        states = states + self.attention(
            normed, turns, self.attention.keys_values(normed, turns), mask
        )
        output: Tensor = states + self.feed_forward(_norm(states))
        return output


class DecoderLayer(nn.Module):
    def __init__(self, settings: TrainSettings) -> None:
        super().__init__()
        self.attention = Attention(settings.width, settings.heads)
        self.source_attention = Attention(settings.width, settings.heads)
        self.feed_forward = FeedForward(settings.width, settings.ffn_width)

    def forward(
        self,
        states: Tensor,
        turns: Tensor,
        mask: Tensor | None,
        source: KeysValues,
        source_mask: Tensor,
        past: KeysValues | None = None,
    ) -> tuple[Tensor, KeysValues]:
        normed = _norm(states)
        keys, values = self.attention.keys_values(normed, turns)
        if past:
            keys, values = torch.cat([past[0], keys], dim=2), torch.cat([past[1], values], dim=2)
        states = states + self.attention(normed, turns, (keys, values), mask)
        # A sentence's hypotheses attend to its source as one row of queries, so it is never copied.
        queries = _norm(states).view(len(source[0]), -1, states.shape[-1])
        states = states + self.source_attention(queries, turns, source, source_mask).view(
            states.shape
        )
        return states + self.feed_forward(_norm(states)), (keys, values)


class Transformer(nn.Module):
    frequencies: Tensor
    signs: Tensor

    def __init__(self, settings: TrainSettings, vocabulary: int) -> None:
        super().__init__()
        self.width = settings.width
        self.embedding = nn.Embedding(vocabulary, settings.width)
        nn.init.normal_(self.embedding.weight, std=settings.width**-0.5)
        self.encoder = nn.ModuleList(EncoderLayer(settings) for _ in range(settings.encoder_layers))
        self.decoder = nn.ModuleList(DecoderLayer(settings) for _ in range(settings.decoder_layers))
        head_width = settings.width // settings.heads
        frequencies = ROTARY_BASE ** (-torch.arange(0, head_width, 2) / head_width)
        self.register_buffer("frequencies", frequencies, persistent=False)
        self.register_buffer("signs", torch.arange(settings.width) % 2 * 2.0 - 1, persistent=False)

    def forward(self, batch: Batch) -> Tensor:
        """A state for each label: [labels, width]. Times the embeddings, these are the logits."""
        source, target = batch.source, batch.target
        memories = self.encode(source.tokens, source.positions, _same_pair(source, source))
        states, turns = self.embed(target.tokens, target.positions)
        mask, source_mask = _same_pair(target, target).tril(), _same_pair(target, source)
        for layer, memory in zip(self.decoder, memories, strict=True):
            states, _ = layer(states, turns, mask, memory, source_mask)
        return self.finish(states.flatten(0, 1).index_select(0, batch.label_places))

    def embed(self, tokens: Tensor, positions: Tensor) -> tuple[Tensor, Tensor]:
        """The states, and each position's rotations as complex numbers."""
        angles = positions[..., None, None] * self.frequencies  # [..., length, 1, head width / 2]
        return self.embedding(tokens) * self.width**0.5, torch.complex(angles.cos(), angles.sin())

    def encode(self, tokens: Tensor, positions: Tensor, mask: Tensor) -> list[KeysValues]:
        """What each decoder layer attends to."""
        states, turns = self.embed(tokens, positions)
        for layer in self.encoder:
            states = layer(states, turns, mask)
        states = _norm(states)
        return [layer.source_attention.keys_values(states, turns) for layer in self.decoder]  # type: ignore[union-attr,operator]

    def finish(self, states: Tensor) -> Tensor:
        """With tied embeddings a fresh model would repeat its input. The signs hide that likeness."""
        return _norm(states) * self.signs

    def start_decoding(self, sources: Tensor) -> "CachedDecoding":
        return CachedDecoding(self, sources)


def _same_pair(queries: Rows, keys: Rows) -> Tensor:
    """[rows, 1, queries, keys]. Padding may look anywhere, so that no softmax is empty."""
    owners = queries.owners[:, None, :, None]
    return (owners == keys.owners[:, None, None, :]) | (owners == 0)


class CachedDecoding:
    """Decodes a token at a time, keeping each layer's keys and values."""

    def __init__(self, model: Transformer, sources: Tensor) -> None:
        self._model = model
        self._source_mask = (sources != PAD)[:, None, None, :]
        positions = torch.arange(sources.shape[1], device=sources.device)
        self._memories = model.encode(sources, positions, self._source_mask)
        self._pasts: list[KeysValues | None] = [None] * len(model.decoder)
        self._position = positions.new_zeros(1)

    def advance(self, tokens: Tensor) -> Tensor:
        model = self._model
        states, turns = model.embed(tokens.reshape(-1, 1), self._position)  # [hypotheses, 1, width]
        self._position = self._position + 1
        for depth, layer in enumerate(model.decoder):
            states, self._pasts[depth] = layer(
                states, turns, None, self._memories[depth], self._source_mask, self._pasts[depth]
            )
        return functional.linear(
            model.finish(states).view(*tokens.shape, -1), model.embedding.weight
        )

    def keep(self, sentences: Tensor | None, hypotheses: Tensor) -> None:
        self._pasts = [past and _select(past, hypotheses) for past in self._pasts]
        if sentences is not None:
            self._source_mask = self._source_mask[sentences]
            self._memories = [_select(memory, sentences) for memory in self._memories]


def _select(memory: KeysValues, rows: Tensor) -> KeysValues:
    return memory[0].index_select(0, rows), memory[1].index_select(0, rows)
