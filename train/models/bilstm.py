"""A BiLSTM encoder and an LSTM decoder, with the additive attention of Bahdanau et al. (2015).

At each position the decoder attends with its last state, and reads that context with the last token.
"""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from gradatim.scoring.curriculum.vocabulary import PAD
from gradatim.train.data.packing import Batch, to_device
from gradatim.train.models.model import Model
from gradatim.train.settings import TrainSettings

State = list[tuple[Tensor, Tensor]]  # each layer's output and cell: [hypotheses, width]


@dataclass(frozen=True)
class Memory:
    keys: Tensor  # [sentences, 1, length, width]
    values: Tensor  # [sentences, length, width]
    padding: Tensor  # [sentences, 1, length]

    def select(self, rows: Tensor | slice) -> "Memory":
        return Memory(self.keys[rows], self.values[rows], self.padding[rows])


class BiLstm(Model):
    shares_rows = False

    def __init__(self, settings: TrainSettings, sizes: tuple[int, ...], dropout: float) -> None:
        super().__init__(settings, sizes, dropout)
        width, depth = settings.width, settings.encoder_layers
        self.encoder = nn.LSTM(
            width, width // 2, depth, dropout=dropout * (depth > 1), bidirectional=True
        )
        self.bridge = nn.Linear(width, width)
        self.query, self.key = nn.Linear(width, width), nn.Linear(width, width, bias=False)
        self.energy = nn.Parameter(torch.randn(width) * width**-0.5)
        self.decoder = nn.ModuleList(
            nn.LSTMCell(width if layer else 2 * width, width)
            for layer in range(settings.decoder_layers)
        )
        self.readout = nn.Linear(2 * width, width)

    def forward(self, batch: Batch) -> Tensor:
        return self._teacher_force(batch)[0]

    def attention(self, batch: Batch) -> dict[str, Tensor]:
        return {"source": torch.cat(self._teacher_force(batch)[1])[None, None]}

    def _teacher_force(self, batch: Batch) -> tuple[Tensor, list[Tensor]]:
        """Runs the decoder on the reference. Rows come longest first, so finished ones come last."""
        memory, state = self.encode(batch.source.tokens, batch.source.lengths)
        embedded = self.dropout(self.embed(batch.target.tokens, self.target_table))
        going = pack_padded_sequence(embedded, batch.target.lengths.tolist(), batch_first=True)
        outputs, weights = [], []
        for tokens in going.data.split(going.batch_sizes.tolist()):
            if len(tokens) < len(memory.keys):
                rows = slice(len(tokens))
                memory, state = (
                    memory.select(rows),
                    [(out[rows], cell[rows]) for out, cell in state],
                )
            output, state, weight = self.step(tokens, state, memory)
            outputs.append(output)
            weights.append(weight)
        finished = going._replace(data=self.finish(torch.cat(outputs)))
        states, _ = pad_packed_sequence(finished, batch_first=True)
        return states.flatten(0, 1).index_select(0, batch.label_places), weights

    def encode(self, tokens: Tensor, lengths: NDArray[np.int64]) -> tuple[Memory, State]:
        # Sorted here, since PyTorch's own sorting makes the host wait for a GPU.
        order = np.argsort(-lengths, kind="stable")
        longest_first, back = (to_device(each, tokens.device) for each in (order, order.argsort()))
        embedded = self.dropout(self.embed(tokens, self.embedding)).index_select(0, longest_first)
        encoded, (last, _) = self.encoder(
            pack_padded_sequence(embedded, lengths[order].tolist(), batch_first=True)
        )
        keys, values = (
            pad_packed_sequence(encoded._replace(data=data), batch_first=True)[0].index_select(
                0, back
            )
            for data in (self.key(encoded.data), encoded.data)
        )
        ends = torch.cat([last[-2], last[-1]], dim=1).index_select(0, back)
        start = self.bridge(ends).tanh().float()
        memory = Memory(keys[:, None], values, (tokens == PAD)[:, None])
        return memory, [(start, torch.zeros_like(start))] * len(self.decoder)

    def step(self, embedded: Tensor, state: State, memory: Memory) -> tuple[Tensor, State, Tensor]:
        """Takes one decoder step. Returns the output with its context, the next state, and the attention."""
        queries = self.query(state[-1][0]).view(len(memory.keys), -1, 1, self.width)
        energies = (memory.keys + queries).tanh_() @ self.energy  # [sentences, beam, length]
        weights = energies.masked_fill(memory.padding, -torch.inf).softmax(-1)
        context = (weights @ memory.values).flatten(0, 1)
        inputs, following = torch.cat([embedded, context], dim=1), []
        for layer, (cell, before) in enumerate(zip(self.decoder, state, strict=True)):
            following.append(cell(self.dropout(inputs) if layer else inputs, before))
            inputs = following[-1][0]
        return torch.cat([inputs, context], dim=1), following, weights.flatten(0, 1)

    def finish(self, outputs: Tensor) -> Tensor:
        states: Tensor = self.dropout(self.readout(outputs).tanh())
        return states

    def start_decoding(self, sources: Tensor) -> "RecurrentDecoding":
        return RecurrentDecoding(self, sources)


class RecurrentDecoding:
    def __init__(self, model: BiLstm, sources: Tensor) -> None:
        self._model = model
        self._memory, self._state = model.encode(sources, (sources != PAD).sum(1).cpu().numpy())

    def advance(self, tokens: Tensor) -> Tensor:
        model = self._model
        embedded = model.embed(tokens.flatten(), model.target_table)
        output, self._state, _ = model.step(embedded, self._state, self._memory)
        return model.logits(model.finish(output)).view(*tokens.shape, -1)

    def keep(self, sentences: Tensor | None, hypotheses: Tensor) -> None:
        self._state = [(output[hypotheses], cell[hypotheses]) for output, cell in self._state]
        if sentences is not None:
            self._memory = self._memory.select(sentences)
