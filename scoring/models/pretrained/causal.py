"""Log-likelihood under a Hugging Face causal language model, in one pass."""

from collections.abc import Sequence

import numpy as np
import torch
import transformers
from numpy.typing import NDArray

from gradatim.scoring.errors import InputError
from gradatim.scoring.hardware.selection import within_memory
from gradatim.scoring.models.pretrained.base import (
    PretrainedNetwork,
    Window,
    costs_of,
    equal_length_batches,
)
from gradatim.scoring.models.pretrained.loading import NetworkOptions

BATCH_PIECES = {"cpu": 512, "gpu": 8192}
LONGEST_WINDOW = 512


class CausalNetwork(PretrainedNetwork):
    def __init__(self, settings: NetworkOptions) -> None:
        super().__init__(settings, transformers.AutoModelForCausalLM, "causal")
        starts = self.tokenizer.bos_token_id, self.tokenizer.eos_token_id
        start = next((piece for piece in starts if piece is not None), None)
        # transformers loads a masked model here without complaint, and it would see each answer.
        if start is None or self._sees_ahead():
            raise InputError(
                f"'{settings.model}' is not a causal language model. Try `kind: bert`."
            )
        self._start: int = start
        positions = getattr(self.model.config, "max_position_embeddings", LONGEST_WINDOW)
        self._longest = min(positions, LONGEST_WINDOW)

    @torch.inference_mode()
    def _sees_ahead(self) -> bool:
        pieces = torch.tensor([[5, 6, 7], [5, 8, 9]], device=self.hardware.device)
        firsts = self.model(input_ids=pieces).logits[:, 0].float()
        return not torch.allclose(firsts[0], firsts[1], atol=0.01, rtol=0.001)

    def windows(self, sentences: list[str]) -> list[Window]:
        """Cuts sentences into windows. Those after a sentence's first score their second halves."""
        windows = []
        for number, body in enumerate(self._encode(sentences, add_special_tokens=False).input_ids):
            pieces, done = [self._start, *body], 1
            while done < len(pieces):
                start = max(0, done - self._longest // 2)
                some = pieces[start : start + self._longest]
                windows.append(Window(number, some, range(done - start, len(some))))
                done = start + len(some)
        return windows

    @torch.inference_mode()
    def piece_costs(self, windows: Sequence[Window]) -> NDArray[np.float32]:
        costs = [np.empty(0, dtype=np.float32)] * (len(windows) + 1)

        def score(numbers: Sequence[int]) -> None:
            rows = [windows[number].pieces for number in numbers]
            pieces = torch.tensor(rows, device=self.hardware.device)
            logits = self.model(input_ids=pieces[:, :-1], use_cache=False).logits
            for number, row in zip(numbers, costs_of(pieces[:, 1:], logits), strict=True):
                costs[number] = row[windows[number].scored.start - 1 :]

        # Every piece has a row of logits.
        most_pieces = min(BATCH_PIECES[self.hardware.kind], self.batch_positions)
        for numbers in equal_length_batches(windows, most_pieces):
            list(within_memory(score, numbers))
        return np.concatenate(costs)
