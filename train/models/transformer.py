"""The Transformer, on packed rows for training and a token at a time for search."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from gradatim.scoring.curriculum.vocabulary import PAD
from gradatim.train.compiling import compiled
from gradatim.train.data.packing import Batch, Rows
from gradatim.train.models.dropout import Dropout
from gradatim.train.models.layers import Attention, KeysValues, Layer, layer_norm, normalised
from gradatim.train.models.model import Model
from gradatim.train.settings import TrainSettings

ROTARY_BASE = 100.0
SINUSOID_BASE = 10_000.0
BIGRAM_SCALE = 4.0


class Transformer(Model):
    shares_rows = True
    frequencies: Tensor
    signs: Tensor

    def __init__(self, settings: TrainSettings, sizes: tuple[int, ...], dropout: float) -> None:
        super().__init__(settings, sizes, dropout)
        self.encoder, self.decoder = (
            nn.ModuleList(Layer(settings, dropout, decodes) for _ in range(depth))
            for decodes, depth in [
                (False, settings.encoder_layers),
                (True, settings.decoder_layers),
            ]
        )
        self.encoder_norm, self.decoder_norm = (
            layer_norm(settings) if settings.norm == "pre" else nn.Identity() for _ in range(2)
        )
        self.bigrams = None
        if settings.bigrams:
            zeros = torch.zeros(settings.bigrams, settings.width)
            self.bigrams = nn.Embedding.from_pretrained(zeros, freeze=False)
        self.bigram_dropout = Dropout(settings.bigram_dropout)
        self.has_shortcut = settings.shortcut
        self.rotates = settings.architecture == "transformer"
        span = settings.width // settings.heads if self.rotates else settings.width
        base = ROTARY_BASE if self.rotates else SINUSOID_BASE
        frequencies = base ** (-torch.arange(0, span, 2) / span)
        self.register_buffer("frequencies", frequencies, persistent=False)
        self.register_buffer("signs", torch.arange(settings.width) % 2 * 2.0 - 1, persistent=False)
        self._compiles = settings.compile

    def _run[**Inputs, Output](self, part: Callable[Inputs, Output]) -> Callable[Inputs, Output]:
        """The part, compiled if this is training. Layers share its code, so depth costs no compiling."""
        return compiled(part) if self._compiles and self.training else part

    def forward(self, batch: Batch) -> Tensor:
        source, target = batch.source, batch.target
        memories = self.encode(source.tokens, source.positions, _mask(source, source))
        states, rotations = self.place(target.tokens, target.positions, self.target_table)
        mask, source_mask = _mask(target, target, causal=True), _mask(target, source)
        for layer, memory in zip(self.decoder, memories, strict=True):
            states = self._run(_through)(layer, states, rotations, mask, memory, source_mask)
        return self.finish(states.flatten(0, 1).index_select(0, batch.label_places))

    def place(
        self, tokens: Tensor, positions: Tensor, table: nn.Embedding, before: Tensor | None = None
    ) -> tuple[Tensor, Tensor | None]:
        """Embeds tokens with their positions. Also returns the cosines and sines of any rotary positions."""
        states, waves = self.embed(tokens, table), self.waves(positions)
        if self.bigrams:
            before = tokens.roll(1, 1) * (positions > 0) if before is None else before
            slots = (before * 36_313 + tokens * 27_191) % self.bigrams.num_embeddings
            # Whole rows are dropped, so that the layers cannot lean on what the table remembers.
            scales = self.bigram_dropout(states.new_full((*slots.shape, 1), BIGRAM_SCALE))
            states = states.addcmul(self.bigrams(slots), scales)
        if self.rotates:
            rotations = waves.flip(-1).unsqueeze(-3)  # [..., length, 1, head width / 2, 2]
            return self.dropout(_in_compute_precision(states)), rotations
        return self.dropout(_in_compute_precision(states + waves.flatten(-2))), None

    def waves(self, positions: Tensor) -> Tensor:
        """Each position's sine and cosine at each frequency: [..., frequencies, 2]."""
        angles = positions[..., None] * self.frequencies
        return torch.stack([angles.sin(), angles.cos()], dim=-1)

    def encode(self, tokens: Tensor, positions: Tensor, mask: Tensor) -> list[KeysValues]:
        """Runs the encoder, and returns the keys and values for each decoder layer."""
        states, rotations = self.place(tokens, positions, self.embedding)
        pieces = normalised(states) if self.has_shortcut else None
        for layer in self.encoder:
            states = self._run(_through)(layer, states, rotations, mask)
        states = self.encoder_norm(states)
        return [
            self._run(Attention.keys_values)(layer.source_attention, states, rotations, pieces)  # type: ignore[arg-type]
            for layer in self.decoder
        ]

    def finish(self, states: Tensor) -> Tensor:
        """Applies the last norm. Alternating signs keep a fresh tied model from predicting its own input."""
        normed: Tensor = self.decoder_norm(states)
        return normed * self.signs if self.rotates else normed

    def start_decoding(self, sources: Tensor) -> "CachedDecoding":
        return CachedDecoding(self, sources)

    def attention(self, batch: Batch) -> dict[str, Tensor]:
        found = defaultdict(list)

        def record(kind: str, module: Attention, inputs: Any) -> None:
            found[kind].append(module.weights(*inputs)[0])

        with ExitStack() as hooks:
            for name, module in self.named_modules():
                if isinstance(module, Attention):
                    kind = "source" if "source" in name else name.partition(".")[0]
                    hooks.enter_context(module.register_forward_pre_hook(partial(record, kind)))
            self(batch)
        return {kind: torch.stack(layers) for kind, layers in found.items()}


def _through(layer: nn.Module, *inputs: Any) -> Tensor:
    states: Tensor = layer(*inputs)[0]
    return states


def _in_compute_precision(values: Tensor) -> Tensor:
    """Casts to bf16 if the matrix products use it, which saves a cast around each. fp16 could overflow."""
    kind = values.device.type
    is_bf16 = torch.is_autocast_enabled(kind) and torch.get_autocast_dtype(kind) == torch.bfloat16
    return values.bfloat16() if is_bf16 else values


def _additive(seen: Tensor) -> Tensor:
    return _in_compute_precision(torch.where(seen, 0.0, -torch.inf))


def _mask(queries: Rows, keys: Rows, causal: bool = False) -> Tensor:
    """Returns the attention mask as [rows, 1, queries, keys]. Padding may attend anywhere."""
    owners = queries.owners[:, None, :, None]
    seen = (owners == keys.owners[:, None, None, :]) | (owners == 0)
    return _additive(seen.tril() if causal else seen)


class CachedDecoding:
    """Decodes a token at a time, keeping each layer's keys and values."""

    def __init__(self, model: Transformer, sources: Tensor) -> None:
        self._model = model
        self._source_mask = _additive(sources != PAD)[:, None, None, :]
        positions = torch.arange(sources.shape[1], device=sources.device)
        self._memories = model.encode(sources, positions, self._source_mask)
        self._pasts: list[KeysValues | None] = [None] * len(model.decoder)
        self._position = positions.new_zeros(1)
        self._last = sources.new_full((len(sources), 1), PAD)

    def advance(self, tokens: Tensor) -> Tensor:
        model = self._model
        # The states are [hypotheses, 1, width].
        before, self._last = self._last, tokens.reshape(-1, 1)
        states, rotations = model.place(self._last, self._position, model.target_table, before)
        self._position = self._position + 1
        for depth, layer in enumerate(model.decoder):
            states, self._pasts[depth] = layer(
                states,
                rotations,
                None,
                self._memories[depth],
                self._source_mask,
                self._pasts[depth],
            )
        return model.logits(model.finish(states).view(*tokens.shape, -1))

    def keep(self, sentences: Tensor | None, hypotheses: Tensor) -> None:
        self._last = self._last[hypotheses]
        self._pasts = [past and _select(past, hypotheses) for past in self._pasts]
        if sentences is not None:
            self._source_mask = self._source_mask[sentences]
            self._memories = [_select(memory, sentences) for memory in self._memories]


def _select(memory: KeysValues, rows: Tensor) -> KeysValues:
    return memory[0].index_select(0, rows), memory[1].index_select(0, rows)
