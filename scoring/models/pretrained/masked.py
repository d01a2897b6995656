"""Pseudo-log-likelihood under any Hugging Face masked language model.

A sentence of n pieces costs n forward passes. Rows of equal length are batched, so nothing is
padded, and the vocabulary layer, as costly as the rest of multilingual BERT, sees masked positions
only.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.utils.hooks import RemovableHandle

from gradatim.scoring.errors import InputError
from gradatim.scoring.hardware.selection import within_memory
from gradatim.scoring.models.pretrained.base import (
    PretrainedNetwork,
    Window,
    costs_of,
)
from gradatim.scoring.models.pretrained.loading import NetworkOptions

# The most pieces, and the most masked pieces, in a batch.
BATCH_LIMITS = {"cpu": (2048, 256), "gpu": (32_768, 4096)}


@dataclass(frozen=True)
class Row:
    window: Window
    targets: range
    hidden: list[int]  # the targets, and any other masked positions
    shift: int  # from a target's position to its place among all the costs


def spans(length: int, widest: int) -> Iterator[tuple[int, range]]:
    """Each window's start and the positions that it scores: its middle half, or all up to an end."""
    done = 0
    while done < length:
        start = max(0, min(done - widest // 4, length - widest))
        end = length if start + widest >= length else start + widest - widest // 4
        yield start, range(done, end)
        done = end


class MaskedNetwork(PretrainedNetwork):
    def __init__(self, settings: NetworkOptions) -> None:
        super().__init__(settings, transformers.AutoModelForMaskedLM, "masked")
        if self.tokenizer.mask_token_id is None:
            raise InputError(f"'{settings.model}' has no mask token, so it cannot score sentences.")
        if settings.within_word and not self.tokenizer.is_fast:
            raise InputError(
                f"`within_word` needs a fast tokeniser, which '{settings.model}' lacks."
            )
        self._settings = settings

    def windows(self, sentences: list[str]) -> list[Window]:
        encoded, windows = self._encode(sentences, return_special_tokens_mask=True), []
        for number, pieces in enumerate(encoded["input_ids"]):
            if self.tokenizer.is_fast:
                words = encoded.word_ids(number)
            else:  # it cannot say which pieces make a word, so each counts as one
                is_special = encoded["special_tokens_mask"][number]
                words = [None if special else place for place, special in enumerate(is_special)]
            body = [place for place, word in enumerate(words) if word is not None]
            if not body:
                continue
            first, after = body[0], body[-1] + 1
            widest = self.longest_input - (len(pieces) - len(body))
            for start, scored in spans(len(body), widest):
                inner = range(first + start, min(after, first + start + widest))
                places = [*range(first), *inner, *range(after, len(pieces))]
                windows.append(
                    Window(
                        number,
                        [pieces[place] for place in places],
                        range(first + scored.start - start, first + scored.stop - start),
                        [words[place] for place in places],
                    )
                )
        return windows

    def piece_costs(self, windows: Sequence[Window]) -> NDArray[np.float32]:
        costs = np.empty(sum(len(window.scored) for window in windows), dtype=np.float32)
        for rows in self._batches(windows):
            places = [row.shift + place for row in rows for place in row.targets]
            costs[places] = np.concatenate(list(within_memory(self._costs, rows)))
        return costs

    def _rows(self, window: Window, first: int) -> Iterator[Row]:
        passes = min(self._settings.passes or len(window.scored), len(window.scored))
        for offset in range(passes):
            targets = window.scored[offset::passes]
            hidden = list(targets)
            for target in targets if self._settings.within_word else ():
                later = range(target + 1, len(window.words))
                hidden += [place for place in later if window.words[place] == window.words[target]]
            yield Row(window, targets, hidden, first - window.scored.start)

    def _batches(self, windows: Sequence[Window]) -> Iterator[list[Row]]:
        most_pieces, most_targets = BATCH_LIMITS[self.hardware.kind]
        most_targets = min(most_targets, self.batch_positions)
        firsts = np.cumsum([0, *(len(window.scored) for window in windows)]).tolist()
        batch: list[Row] = []
        targets = 0
        for number in sorted(range(len(windows)), key=lambda each: len(windows[each].pieces)):
            length = len(windows[number].pieces)
            for row in self._rows(windows[number], firsts[number]):
                is_full = len(batch) * length >= most_pieces or targets >= most_targets
                if batch and (is_full or length != len(batch[0].window.pieces)):
                    yield batch
                    batch, targets = [], 0
                batch.append(row)
                targets += len(row.targets)
        if batch:
            yield batch

    @torch.inference_mode()
    def _costs(self, rows: Sequence[Row]) -> NDArray[np.float32]:
        device = self.hardware.device
        pieces = torch.tensor([row.window.pieces for row in rows], device=device)
        targets, hidden = (
            tuple(
                torch.tensor(
                    [(number, place) for number, places in enumerate(each) for place in places],
                    device=device,
                ).T
            )
            for each in ([row.targets for row in rows], [row.hidden for row in rows])
        )
        answers = pieces[targets]
        pieces[hidden] = self.tokenizer.mask_token_id
        with self._keeping_only(targets):
            return costs_of(answers, self.model(input_ids=pieces).logits[0])

    def _keeping_only(self, targets: tuple[Tensor, ...]) -> RemovableHandle:
        """Drops the other positions as early as is known to be safe, leaving [1, targets, width]."""
        if norm := self.norm_after_last_attention():
            return norm.register_forward_pre_hook(lambda _, inputs: inputs[0][targets][None])

        def keep_targets(_module: nn.Module, _inputs: Any, output: Any) -> Any:
            output.last_hidden_state = output.last_hidden_state[targets][None]
            return output

        # Every architecture names its head differently, but all feed it the base model's output.
        handle: RemovableHandle = self.model.base_model.register_forward_hook(keep_targets)
        return handle
