"""Text in, text out."""

from collections.abc import Iterator, Sequence

import torch
from sentencepiece import SentencePieceProcessor
from torch.nn.utils.rnn import pad_sequence

from scoring.curriculum.shard_folder import EOS, PAD
from scoring.hardware import Hardware
from train.models.transformer import Transformer
from train.search import beam_search

# Source pieces times beam in one batch.
BATCH_PIECES = {"cpu": 8_000, "cuda": 100_000}
# A translation may have this many pieces for each of the source's, and this many more.
LENGTH_FACTOR, LENGTH_SLACK = 2, 10


class Translator:
    def __init__(
        self, model: Transformer, subword_model: bytes, hardware: Hardware, max_pieces: int
    ) -> None:
        self._model, self._hardware, self._max_pieces = model, hardware, max_pieces
        self._subwords = SentencePieceProcessor(model_proto=subword_model)

    def translate(self, sentences: Sequence[str], beam: int) -> list[str]:
        """A line for each sentence. One longer than `max_pieces` is translated in parts."""
        parts = [
            (number, [*pieces[start : start + self._max_pieces], EOS])
            for number, pieces in enumerate(self._subwords.encode(list(sentences), num_threads=1))
            for start in range(0, len(pieces), self._max_pieces)
        ]
        outputs = self._search([pieces for _, pieces in parts], beam)
        joined: list[list[int]] = [[] for _ in sentences]
        for (number, _), pieces in zip(parts, outputs, strict=True):
            joined[number] += pieces
        # Byte pieces can spell a line break.
        return [" ".join(self._subwords.decode(pieces).split()) for pieces in joined]

    def _search(self, sources: list[list[int]], beam: int) -> list[list[int]]:
        device = self._hardware.device
        outputs: list[list[int]] = [[] for _ in sources]
        with torch.inference_mode(), self._hardware.autocast():
            for numbers in _batches(sources, BATCH_PIECES[device.type] // beam):
                rows = [torch.tensor(sources[number]) for number in numbers]
                tokens = pad_sequence(rows, batch_first=True, padding_value=PAD).to(device)
                limits = (tokens != PAD).sum(1) * LENGTH_FACTOR + LENGTH_SLACK
                found = beam_search(self._model.start_decoding(tokens), limits, beam)
                for number, pieces in zip(numbers, found, strict=True):
                    outputs[number] = pieces
        return outputs


def _batches(sources: list[list[int]], budget: int) -> Iterator[list[int]]:
    """Numbers of sentences of like length, longest first."""
    order = sorted(range(len(sources)), key=lambda number: -len(sources[number]))
    start = 0
    while start < len(order):
        size = max(1, budget // len(sources[order[start]]))
        yield order[start : start + size]
        start += size
