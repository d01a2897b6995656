"""Pseudo-log-likelihood under any Hugging Face masked language model.

A sentence of n pieces costs n forward passes. Rows of equal length are batched, so nothing is
padded, and the vocabulary layer, as costly as the rest of multilingual BERT, sees masked positions
only.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from transformers.utils.hub import cached_file

from scoring.errors import InputError
from scoring.hardware import Hardware
from scoring.scorers.settings import Bert

# The most pieces, and the most masked pieces, in a batch.
BATCH_LIMITS = {"cpu": (3072, 512), "cuda": (65_536, 4096)}


@dataclass(frozen=True)
class Window:
    """A stretch of a sentence that fits the model, with its special tokens."""

    sentence: int
    pieces: list[int]
    words: list[int | None]
    scored: range


@dataclass(frozen=True)
class Row:
    window: Window
    targets: range
    hidden: list[int]  # the targets, and any other masked positions


def spans(length: int, widest: int) -> Iterator[tuple[int, range]]:
    """Each window's start and the positions that it scores: its middle half, or all up to an end."""
    done = 0
    while done < length:
        start = max(0, min(done - widest // 4, length - widest))
        end = length if start + widest >= length else start + widest - widest // 4
        yield start, range(done, end)
        done = end


def _revision(source: str) -> str | None:
    """A hub model's commit, which names its folder in the cache."""
    config = cached_file(source, "config.json", local_files_only=True)
    return None if Path(source).is_dir() or not config else Path(config).parent.name


class MaskedScorer:
    def __init__(self, settings: Bert) -> None:
        self._settings = settings
        self._hardware = Hardware.choose(settings.device, settings.precision)
        transformers.logging.set_verbosity_error()
        source = settings.model_source()
        try:
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(source)
            model, report = transformers.AutoModelForMaskedLM.from_pretrained(
                source, dtype=self._hardware.dtype, output_loading_info=True
            )
        except (OSError, ValueError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(
                f"cannot load '{source}' as a masked language model: {cause}"
            ) from error
        # transformers fills missing weights at random, and the scores would be noise.
        if report["missing_keys"] or self._tokenizer.mask_token_id is None:
            raise InputError(
                f"'{source}' has no trained head for masked words, so it cannot score sentences."
            )
        self._model = model.to(self._hardware.device).eval()
        # RoBERTa's first two positions are reserved, in case its tokenizer does not say so.
        positions, stated = (
            getattr(model.config, "max_position_embeddings", 514),
            self._tokenizer.model_max_length,
        )
        self._longest = stated if stated <= positions else positions - 2
        self.about = {
            "revision": _revision(source),
            **self._hardware.describe(),
        }

    def score(self, sentences: list[str]) -> NDArray[np.float64]:
        """Each sentence's negative pseudo-log-likelihood in nats: summed, or by piece."""
        costs, counts = np.zeros(len(sentences)), np.zeros(len(sentences))
        windows = sorted(self._windows(sentences), key=lambda window: len(window.pieces))
        for rows in self._batches(windows):
            owners = [row.window.sentence for row in rows for _ in row.targets]
            np.add.at(costs, owners, self._costs(rows))
            np.add.at(counts, owners, 1)
        return costs / counts.clip(min=1) if self._settings.reduce == "mean" else costs

    def _windows(self, sentences: list[str]) -> Iterator[Window]:
        # A space makes "<mask>" ordinary text. `split_special_tokens` would not, for XLM-R.
        for token in self._tokenizer.all_special_tokens:
            sentences = [text.replace(token, f"{token[0]} {token[1:]}") for text in sentences]
        encoded = self._tokenizer(sentences, truncation=False, verbose=False)
        for number, pieces in enumerate(encoded["input_ids"]):
            words = encoded.word_ids(number)
            body = [place for place, word in enumerate(words) if word is not None]
            if not body:
                continue
            first, after = body[0], body[-1] + 1
            widest = self._longest - (len(pieces) - len(body))
            for start, scored in spans(len(body), widest):
                inner = range(first + start, min(after, first + start + widest))
                places = [*range(first), *inner, *range(after, len(pieces))]
                yield Window(
                    number,
                    [pieces[place] for place in places],
                    [words[place] for place in places],
                    range(first + scored.start - start, first + scored.stop - start),
                )

    def _rows(self, window: Window) -> Iterator[Row]:
        passes = min(self._settings.passes or len(window.scored), len(window.scored))
        for offset in range(passes):
            targets = window.scored[offset::passes]
            hidden = list(targets)
            for target in targets if self._settings.within_word else ():
                later = range(target + 1, len(window.words))
                hidden += [place for place in later if window.words[place] == window.words[target]]
            yield Row(window, targets, hidden)

    def _batches(self, windows: Sequence[Window]) -> Iterator[list[Row]]:
        most_pieces, most_targets = BATCH_LIMITS[self._hardware.device.type]
        for length, alike in groupby(windows, key=lambda window: len(window.pieces)):
            batch: list[Row] = []
            targets = 0
            for row in (row for window in alike for row in self._rows(window)):
                batch.append(row)
                targets += len(row.targets)
                if len(batch) * length >= most_pieces or targets >= most_targets:
                    yield batch
                    batch, targets = [], 0
            if batch:
                yield batch

    @torch.inference_mode()
    def _costs(self, rows: list[Row]) -> NDArray[np.float32]:
        device = self._hardware.device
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
        pieces[hidden] = self._tokenizer.mask_token_id

        def keep_targets(_module: torch.nn.Module, _inputs: Any, output: Any) -> Any:
            output.last_hidden_state = output.last_hidden_state[targets][
                None
            ]  # [1, targets, width]
            return output

        # Every architecture names its head differently, but all feed it the base model's output.
        with self._model.base_model.register_forward_hook(keep_targets):
            logits = self._model(input_ids=pieces).logits[0].float()
        costs: NDArray[np.float32] = (
            (logits.logsumexp(1) - logits.gather(1, answers[:, None])[:, 0]).cpu().numpy()
        )
        return costs
