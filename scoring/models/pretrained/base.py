"""What the masked and the causal scorer share: loading a model, and adding up its pieces' costs."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from torch import Tensor
from transformers.utils.hub import cached_file

from gradatim.scoring.errors import InputError
from gradatim.scoring.hardware.selection import Hardware

# The most logits in one batch, and in the slice of it that is turned into float32 probabilities.
BATCH_LOGITS, SLICE_LOGITS = 2**28, 2**25


@dataclass(frozen=True)
class NetworkOptions:
    """A pretrained scorer's settings as a plain record, since a GPU host has no pydantic."""

    model: str  # a name on the hub, or a folder
    device: str = "auto"
    precision: str = "auto"
    reduce: str = "sum"
    within_word: bool = False
    passes: int | None = None


@dataclass(frozen=True)
class Window:
    """A stretch of a sentence that fits the model, with its special tokens."""

    sentence: int
    pieces: list[int]
    scored: range
    words: Sequence[int | None] = ()


def equal_length_batches(windows: Sequence[Window], most_pieces: int) -> Iterator[list[int]]:
    """Yields batches of indices of windows of one length, so that nothing is padded."""

    def length(number: int) -> int:
        return len(windows[number].pieces)

    for width, group in groupby(sorted(range(len(windows)), key=length), key=length):
        numbers, size = list(group), max(1, most_pieces // width)
        yield from (numbers[start : start + size] for start in range(0, len(numbers), size))


def costs_of(answers: Tensor, logits: Tensor) -> NDArray[np.float32]:
    """Each answer's negative log-probability. `logits` has one more dimension, the vocabulary."""
    rows = max(1, SLICE_LOGITS // logits.shape[-1])
    slices = zip(logits.flatten(0, -2).split(rows), answers.reshape(-1, 1).split(rows), strict=True)
    chances = torch.cat([some.float().log_softmax(-1).gather(-1, right) for some, right in slices])
    costs: NDArray[np.float32] = -chances.view(answers.shape).cpu().numpy()
    if not np.isfinite(costs).all():
        raise InputError("the model's output is not finite. Set the scorer's `precision: float32`.")
    return costs


class PretrainedNetwork(ABC):
    def __init__(self, settings: NetworkOptions, precision: str, loader: Any, role: str) -> None:
        self.hardware = Hardware.choose(settings.device, precision)
        self._reduce = settings.reduce
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        source = settings.model
        try:
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(
                source, trust_remote_code=False
            )
            model, report = loader.from_pretrained(
                source, dtype=self.hardware.dtype, output_loading_info=True, trust_remote_code=False
            )
        except (OSError, ValueError, ImportError) as error:
            cause = str(error).strip().partition("\n")[0]
            if "trust_remote_code" in str(error):
                cause = "it needs code of its own, which gradatim does not run."
            raise InputError(
                f"cannot load '{source}' as a {role} language model: {cause}"
            ) from error
        # transformers fills missing weights at random, and the scores would be noise.
        if report["missing_keys"]:
            raise InputError(f"'{source}' has no trained head of a {role} language model.")
        self.model = model.to(self.hardware.device).eval()
        self.batch_positions = BATCH_LOGITS // model.config.get_text_config().vocab_size
        self.about: dict[str, Any] = {"revision": _revision(source), **self.hardware.describe()}

    @abstractmethod
    def windows(self, sentences: list[str]) -> list[Window]:
        """Cuts sentences into windows, in order. Each piece of a sentence is scored in one window."""

    @abstractmethod
    def piece_costs(self, windows: Sequence[Window]) -> NDArray[np.float32]:
        """Returns the cost in nats of each window's scored pieces, end to end."""

    def score(self, sentences: list[str]) -> NDArray[np.float64]:
        windows = self.windows(sentences)
        return self.totals(windows, self.piece_costs(windows), len(sentences))

    def totals(
        self, windows: Sequence[Window], costs: NDArray[np.floating], sentences: int
    ) -> NDArray[np.float64]:
        """Each sentence's cost: summed, or by piece."""
        owners = np.array([window.sentence for window in windows for _ in window.scored], np.intp)
        sums = np.bincount(owners, costs, sentences).astype(np.float64)
        if self._reduce == "mean":
            sums /= np.bincount(owners, minlength=sentences).clip(min=1)
        return sums

    def _encode(self, sentences: list[str], **options: Any) -> Any:
        # A space makes "<mask>" ordinary text. `split_special_tokens` would not, for XLM-R.
        for token in self.tokenizer.all_special_tokens:
            sentences = [text.replace(token, f"{token[0]} {token[1:]}") for text in sentences]
        return self.tokenizer(sentences, truncation=False, verbose=False, **options)


def _revision(source: str) -> str | None:
    """A hub model's commit, which names its folder in the cache."""
    config = cached_file(source, "config.json", local_files_only=True)
    return None if Path(source).is_dir() or not config else Path(config).parent.name
