"""The peer: PyTorch's own Transformer with fused AdamW and autocast, as a careful user would write it.

It has the same number of weights as ours. Its batches are bucketed by length and wait on the device.
"""

from itertools import cycle

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from gradatim.scoring.curriculum.sentences import Sentences, SortedPairs
from gradatim.scoring.curriculum.vocabulary import BOS, EOS, PAD
from gradatim.scoring.hardware.selection import Hardware
from gradatim.train.cost import batch_tokens
from gradatim.train.settings import TrainSettings

BATCHES = 40


class _Model(nn.Module):
    def __init__(self, settings: TrainSettings, vocabulary: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocabulary, settings.width)
        self.positions = nn.Embedding(settings.max_pieces + 2, settings.width)
        nn.init.normal_(self.embedding.weight, std=settings.width**-0.5)
        self.layers = nn.Transformer(
            settings.width,
            settings.heads,
            settings.encoder_layers,
            settings.decoder_layers,
            settings.ffn_width * 3 // 2 if settings.gated else settings.ffn_width,
            dropout=0.0,
            batch_first=True,
            norm_first=True,
        )
        self.smoothing = settings.label_smoothing

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        inputs, labels = target[:, :-1], target[:, 1:]
        length, padding = inputs.shape[1], source == PAD
        states = self.layers(
            *(
                self.embedding(each) + self.positions.weight[: each.shape[1]]
                for each in (source, inputs)
            ),
            tgt_mask=torch.ones(length, length, dtype=torch.bool, device=source.device).triu(1),
            src_key_padding_mask=padding,
            memory_key_padding_mask=padding,
            tgt_is_causal=True,
        )
        logits = functional.linear(states, self.embedding.weight).flatten(0, 1)
        return functional.cross_entropy(
            logits, labels.flatten(), ignore_index=PAD, label_smoothing=self.smoothing
        )


class PlainTrainer:
    def __init__(
        self, pairs: SortedPairs, vocabulary: int, settings: TrainSettings, hardware: Hardware
    ) -> None:
        self.model = _Model(settings, vocabulary).to(hardware.device)
        self._forward = torch.compile(self.model, dynamic=True) if settings.compile else self.model
        self._optimiser = torch.optim.AdamW(self.model.parameters(), lr=1e-4, fused=True)
        self._scaler = torch.amp.GradScaler(
            hardware.device.type, enabled=hardware.precision == "fp16"
        )
        self._batches = cycle(_bucketed(pairs, batch_tokens(settings), hardware.device))
        self._hardware, self._tokens = hardware, 0

    def target_tokens(self) -> int:
        return self._tokens

    def update(self) -> None:
        source, target, tokens = next(self._batches)
        with self._hardware.autocast():
            loss = self._forward(source, target)
        self._scaler.scale(loss).backward()
        self._scaler.step(self._optimiser)
        self._scaler.update()
        self._optimiser.zero_grad()
        self._tokens += tokens


def _bucketed(
    pairs: SortedPairs, size: int, device: torch.device
) -> list[tuple[Tensor, Tensor, int]]:
    """Padded sources and targets, with their real target tokens, in a mixed order."""

    def padded(sentences: Sentences, *first: int) -> Tensor:
        each = np.split(sentences.flat(), np.cumsum(sentences.lengths)[:-1])
        rows = [torch.tensor([*first, *pieces.tolist(), EOS]) for pieces in each]
        return pad_sequence(rows, batch_first=True, padding_value=PAD).to(device)

    random = np.random.default_rng(1)
    rows = random.integers(len(pairs), size=BATCHES * size)
    rows = rows[np.cumsum(pairs.target_tokens(rows)) <= BATCHES * size]
    rows = rows[np.lexsort([side.select(rows).lengths for side in (pairs.sources, pairs.targets)])]
    buckets = np.split(
        rows, np.flatnonzero(np.diff(np.cumsum(pairs.target_tokens(rows)) // size)) + 1
    )
    return [
        (
            padded(pairs.sources.select(bucket)),
            padded(pairs.targets.select(bucket), BOS),
            int(pairs.target_tokens(bucket).sum()),
        )
        for bucket in (buckets[number] for number in random.permutation(len(buckets)))
    ]
