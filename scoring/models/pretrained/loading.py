"""Loads a Hugging Face model and its tokeniser onto a device, in the precision that was asked for."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import SafetensorError
from torch import nn
from transformers.utils.hub import cached_file

from gradatim.scoring.errors import InputError
from gradatim.scoring.hardware.selection import Hardware
from gradatim.scoring.models.pretrained.int8 import has_int8, to_int8

# In these, nothing after the last layer's first norm mixes positions.
POST_NORM_MODELS = ("bert", "camembert", "distilbert", "roberta", "xlm-roberta")
# Any ordinary text would do; a fixed one keeps scores independent of the corpus.
USUAL_TEXT = (
    "We left at 7, as it was late. Où est le train ? Das weiß ich nicht. Это не так. 我们走吧。"
)


@dataclass(frozen=True)
class NetworkOptions:
    """A pretrained scorer's settings as a plain record, since a GPU host has no pydantic."""

    model: str  # a name on the hub, or a folder
    device: str = "auto"
    precision: str = "auto"
    reduce: str = "sum"
    within_word: bool = False
    passes: int | None = None


@contextmanager
def loading(source: str, role: str) -> Iterator[None]:
    """Turns a failure to fetch or read a model's files into one line for the user."""
    try:
        yield
    except (OSError, ValueError, ImportError, KeyError, SafetensorError) as error:
        cause = str(error).strip().partition("\n")[0]
        if "trust_remote_code" in str(error):
            cause = "it needs code of its own, which gradatim does not run."
        raise InputError(f"cannot load '{source}' as a {role}: {cause}") from error


class LoadedModel:
    unused_weights: tuple[str, ...] = ()  # prefixes of the weights that a model may lack
    needed_part = "head"  # what a model that lacks any others is said to be without

    def __init__(self, settings: NetworkOptions, loader: Any, role: str) -> None:
        source, is_int8 = settings.model, settings.precision == "int8"
        precision = "float32" if is_int8 else settings.precision
        self.hardware = Hardware.choose(settings.device, precision)
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        with loading(source, role):
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(
                source, trust_remote_code=False
            )
            model, report = loader.from_pretrained(
                source, dtype=self.hardware.dtype, output_loading_info=True, trust_remote_code=False
            )
        # transformers fills missing weights at random, and the scores would be noise.
        if any(not key.startswith(self.unused_weights) for key in report["missing_keys"]):
            raise InputError(f"'{source}' has no trained {self.needed_part} of a {role}.")
        self.model = model.to(self.hardware.device).eval()
        self.about: dict[str, Any] = {"revision": _revision(source), **self.hardware.describe()}
        if is_int8 and not self.try_int8():
            raise InputError("`precision: int8` needs `device: cpu`, on an x86 CPU with AVX2.")

    @property
    def longest_input(self) -> int:
        """The most pieces that the model takes, its special tokens included."""
        # RoBERTa's first two positions are reserved, in case its tokenizer does not say so.
        positions: int = getattr(self.model.config, "max_position_embeddings", 514)
        stated: int = self.tokenizer.model_max_length
        return stated if stated <= positions else positions - 2

    def try_int8(self) -> bool:
        if possible := self.hardware.device.type == "cpu" and has_int8():
            usual = self._encode([USUAL_TEXT], truncation=True, max_length=self.longest_input)
            to_int8(self.model, torch.tensor(usual["input_ids"]))
            self.about["precision"] = "int8"
        return possible

    def layers(self) -> nn.ModuleList | None:
        depth = getattr(self.model.config, "num_hidden_layers", None)
        lists = (
            each for each in self.model.base_model.modules() if isinstance(each, nn.ModuleList)
        )
        return next((layers for layers in lists if len(layers) == depth), None)

    def norm_after_last_attention(self) -> nn.Module | None:
        """The module from which on each position is computed by itself, if that is known."""
        layers = self.layers()
        if not layers or self.model.config.model_type not in POST_NORM_MODELS:
            return None
        return next(each for each in layers[-1].modules() if isinstance(each, nn.LayerNorm))

    def _encode(self, sentences: list[str], **options: Any) -> Any:
        # A space makes "<mask>" ordinary text. `split_special_tokens` would not, for XLM-R.
        for token in self.tokenizer.all_special_tokens:
            sentences = [text.replace(token, f"{token[0]} {token[1:]}") for text in sentences]
        return self.tokenizer(sentences, verbose=False, **options)


def _revision(source: str) -> str | None:
    """A hub model's commit, which names its folder in the cache."""
    config = cached_file(source, "config.json", local_files_only=True)
    return None if Path(source).is_dir() or not config else Path(config).parent.name
