"""Translates sentences with a model and its subwords, in batches of like length."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence

from gradatim.scoring.curriculum.sentences import Sentences
from gradatim.scoring.curriculum.vocabulary import BOS, EOS, PAD
from gradatim.scoring.hardware.selection import Hardware, within_memory
from gradatim.train.data.subwords import Subwords
from gradatim.train.decoding.search import beam_search
from gradatim.train.decoding.teacher_forcing import inference
from gradatim.train.models.model import Model
from gradatim.train.settings import TrainSettings

# Source pieces times beam in one batch.
BATCH_PIECES = {"cpu": 8_000, "gpu": 40_000}
# Batches side by side use cores better than threads within one do, until Python is the limit.
MOST_WORKERS = 4
# A translation may have this many pieces for each of the source's, and this many more.
LENGTH_FACTOR, LENGTH_SLACK = 2, 10
Pieces = list[int]


class Translator:
    def __init__(
        self, model: Model, subwords: Subwords, hardware: Hardware, settings: TrainSettings
    ) -> None:
        self.model, self.subwords, self.hardware, self.settings = (
            model,
            subwords,
            hardware,
            settings,
        )

    def translate(self, sentences: Sequence[str], beam: int) -> list[str]:
        return [self.text(parts) for parts in self.search(sentences, beam)]

    def search(self, sentences: Sequence[str], beam: int) -> list[list[tuple[Pieces, Pieces]]]:
        """Each sentence's parts with their translations. It has one part for each `max_pieces`."""
        longest = self.settings.max_pieces
        parts = [
            [pieces[start : start + longest] for start in range(0, len(pieces), longest)]
            for pieces in self.subwords.source.encode(sentences)
        ]
        outputs = iter(self._search([[*part, EOS] for some in parts for part in some], beam))
        return [[(part, next(outputs)) for part in some] for some in parts]

    def text(self, parts: list[tuple[Pieces, Pieces]]) -> str:
        decoded = self.subwords.target.decode([piece for _, output in parts for piece in output])
        return " ".join(decoded.split())  # byte pieces can spell a line break

    def encode(self, sources: Sequence[str], targets: Sequence[str]) -> tuple[Sentences, Sentences]:
        """Turns pairs into subword ids, cut to the length that training allows."""
        return (
            Sentences.from_lists(self.subwords.source.encode(sources)).cut(
                self.settings.max_pieces
            ),
            Sentences.from_lists(self.subwords.target.encode(targets)).cut(
                self.settings.max_pieces
            ),
        )

    def attention(self, source: Pieces, output: Pieces) -> dict[str, Any]:
        """The pieces as text, and each kind of attention as [layer][head][query][key]."""
        with inference(self.model, self.hardware):
            batch = self.model.batch(Sentences.from_lists([source]), Sentences.from_lists([output]))
            weights = self.model.attention(batch)
        return {
            "source_pieces": self.subwords.source.spell([*source, EOS]),
            "input_pieces": self.subwords.target.spell([BOS, *output]),
            "output_pieces": self.subwords.target.spell([*output, EOS]),
            "weights": {
                kind: maps.cpu().double().round(decimals=3).tolist()
                for kind, maps in weights.items()
            },
        }

    def _search(self, sources: list[Pieces], beam: int) -> list[Pieces]:
        device = self.hardware.device

        def search_batch(numbers: list[int]) -> list[Pieces]:
            return list(chain(*within_memory(search_some, numbers)))

        def search_some(numbers: Sequence[int]) -> list[Pieces]:
            rows = [torch.tensor(sources[number]) for number in numbers]
            tokens = pad_sequence(rows, batch_first=True, padding_value=PAD).to(device)
            limits = (tokens != PAD).sum(1) * LENGTH_FACTOR + LENGTH_SLACK
            if self.settings.max_output:
                limits = limits.clamp(max=self.settings.max_output)
            with inference(self.model, self.hardware):  # its modes hold for one thread only
                return beam_search(self.model.start_decoding(tokens), limits, beam)

        batches = list(_batches(sources, BATCH_PIECES[self.hardware.kind] // beam))
        threads = torch.get_num_threads()
        workers = min(threads, len(batches), MOST_WORKERS) if device.type == "cpu" else 1
        with inference(self.model, self.hardware):
            if workers > 1:
                with ThreadPoolExecutor(
                    workers, "", torch.set_num_threads, (threads // workers,)
                ) as pool:
                    found = list(pool.map(search_batch, batches))
                torch.set_num_threads(threads)
            else:
                found = list(map(search_batch, batches))
        outputs = dict(zip(chain(*batches), chain(*found), strict=True))
        return [outputs[number] for number in range(len(sources))]


def _batches(sources: list[Pieces], budget: int) -> Iterator[list[int]]:
    """Yields batches of indices of sentences of like length, longest first."""
    order = sorted(range(len(sources)), key=lambda number: -len(sources[number]))
    start = 0
    while start < len(order):
        size = max(1, budget // len(sources[order[start]]))
        yield order[start : start + size]
        start += size
