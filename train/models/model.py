"""What the loop, the search and the reports ask of a model, and the tables that all models have."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn
from torch.nn import functional

from gradatim.scoring.curriculum.sentences import Sentences
from gradatim.train.data.packing import Batch, pack
from gradatim.train.decoding.search import Decoding
from gradatim.train.models.dropout import Dropout
from gradatim.train.settings import TrainSettings


class Model(nn.Module, ABC):
    shares_rows: bool  # whether a row of a batch may hold several pairs

    def __init__(self, settings: TrainSettings, sizes: tuple[int, ...], dropout: float) -> None:
        super().__init__()
        self.width = settings.width
        self.dropout = Dropout(dropout)
        self.embedding = self._table(sizes[0])
        is_shared = settings.tied and len(sizes) == 1
        self.target_embedding = None if is_shared else self._table(sizes[-1])
        self.output = None if settings.tied else self._table(sizes[-1])
        has_bias = settings.architecture != "transformer"
        self.output_bias: Tensor | None = nn.Parameter(torch.zeros(sizes[-1])) if has_bias else None

    def _table(self, size: int) -> nn.Embedding:
        table = nn.Embedding(size, self.width)
        nn.init.normal_(table.weight, std=self.width**-0.5)
        return table

    @property
    def target_table(self) -> nn.Embedding:
        return self.target_embedding or self.embedding

    @property
    def output_weight(self) -> Tensor:
        return (self.output or self.target_table).weight

    def embed(self, tokens: Tensor, table: nn.Embedding) -> Tensor:
        embedded: Tensor = table(tokens) * self.width**0.5
        return embedded

    def logits(self, states: Tensor) -> Tensor:
        return functional.linear(states, self.output_weight, self.output_bias)

    def batch(self, sources: Sentences, targets: Sentences, fixed_shape: bool = False) -> Batch:
        return pack(sources, targets, self.embedding.weight.device, self.shares_rows, fixed_shape)

    @abstractmethod
    def forward(self, batch: Batch) -> Tensor:
        """A state for each label: [labels, width]."""

    @abstractmethod
    def start_decoding(self, sources: Tensor) -> Decoding:
        """Starts a search. `sources` is [sentences, length], longest first, ending in EOS and padded."""

    @abstractmethod
    def attention(self, batch: Batch) -> dict[str, Tensor]:
        """For a batch of one pair, each kind of attention: [layers, heads, queries, keys]."""
