"""Reads what a sentence-transformers model does around its transformer: pooling, then dense layers."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from transformers.utils.hub import cached_file

from gradatim.scoring.errors import InputError


def _mean_weighted_by_position(states: Tensor) -> Tensor:
    weights = torch.arange(1, states.shape[1] + 1, device=states.device)
    return (states * weights[:, None]).sum(1) / weights.sum()


# Each turns [sentences, pieces, width] into [sentences, width]. Batches have no padding.
POOLINGS: dict[str, Callable[[Tensor], Tensor]] = {
    "cls": lambda states: states[:, 0],
    "max": lambda states: states.amax(1),
    "mean": lambda states: states.mean(1),
    "mean_sqrt_len_tokens": lambda states: states.sum(1) / states.shape[1] ** 0.5,
    "weightedmean": _mean_weighted_by_position,
    "lasttoken": lambda states: states[:, -1],
}
# Older models have a flag `pooling_mode_NAME` for each pooling, in the order above.
_FLAG_NAMES = (
    "cls_token",
    "max_tokens",
    "mean_tokens",
    "mean_sqrt_len_tokens",
    "weightedmean_tokens",
    "lasttoken",
)
_ACTIVATIONS = {
    each.__name__: each for each in (nn.Identity, nn.Tanh, nn.ReLU, nn.GELU, nn.Sigmoid)
}


class _Normalize(nn.Module):
    def forward(self, vectors: Tensor) -> Tensor:
        return nn.functional.normalize(vectors, dim=-1)


@dataclass(frozen=True)
class SentenceModules:
    poolings: list[str]  # their results are joined end to end
    head: nn.Sequential  # what follows the pooling
    longest_input: int | None
    lower_case: bool
    prompt: str

    @classmethod
    def read(cls, source: str) -> "SentenceModules":
        """Reads a folder's or a hub model's `modules.json`, and refuses what it cannot reproduce."""
        listed = _read_json(source, "modules.json")
        if not listed:
            raise InputError(
                f"found no modules.json in '{source}'. Give the folder of a sentence-transformers model, "
                "or the name of one on a hub that can be reached."
            )
        kinds = [module["type"].rpartition(".")[2] for module in listed]
        is_usual = kinds[:2] == ["Transformer", "Pooling"] and not listed[0]["path"]
        if not is_usual or set(kinds[2:]) - {"Dense", "Normalize"}:
            raise _unsupported(
                source,
                f"the modules {', '.join(kinds)}, and not a Transformer in its top folder, "
                "a Pooling, and any Dense or Normalize",
            )
        pooling = _read_json(source, listed[1]["path"], "config.json")
        general = _read_json(source, "config_sentence_transformers.json")
        prompt = general.get("prompts", {}).get(general.get("default_prompt_name")) or ""
        if prompt and not pooling.get("include_prompt", True):
            raise _unsupported(source, "a prompt that is left out of the pooling")
        head = (
            _dense(source, module["path"]) if kind == "Dense" else _Normalize()
            for kind, module in zip(kinds[2:], listed[2:], strict=True)
        )
        text = _read_json(source, "sentence_bert_config.json")
        return cls(
            _poolings(source, pooling),
            nn.Sequential(*head),
            text.get("max_seq_length"),
            text.get("do_lower_case", False),
            prompt,
        )

    def sentence_vectors(self, states: Tensor) -> Tensor:
        vectors: Tensor = self.head(
            torch.cat([POOLINGS[name](states) for name in self.poolings], 1)
        )
        return vectors


def _poolings(source: str, config: dict[str, Any]) -> list[str]:
    if not config:
        raise _unsupported(source, "a Pooling with no config.json")
    flags = zip(POOLINGS, _FLAG_NAMES, strict=True)
    flagged = [name for name, flag in flags if config.get(f"pooling_mode_{flag}")]
    named = config.get("pooling_mode") or flagged or "mean"
    names = [named] if isinstance(named, str) else named
    if set(names) - set(POOLINGS):
        raise _unsupported(source, f"the pooling {named}")
    return names


def _dense(source: str, folder: str) -> nn.Module:
    config = _read_json(source, folder, "config.json")
    activation = config.get("activation_function", "Tanh").rpartition(".")[2]
    if activation not in _ACTIVATIONS or config.get("use_residual"):
        raise _unsupported(source, f"a Dense layer with the settings {config}")
    if path := _find(source, folder, "model.safetensors"):
        weights = load_file(path)
    elif path := _find(source, folder, "pytorch_model.bin"):
        weights = torch.load(path, map_location="cpu", weights_only=True)
    else:
        raise _unsupported(source, f"no weights in {folder}")
    outputs, inputs = weights["linear.weight"].shape
    linear = nn.Linear(inputs, outputs, bias="linear.bias" in weights)
    linear.load_state_dict({name.removeprefix("linear."): each for name, each in weights.items()})
    return nn.Sequential(linear, _ACTIVATIONS[activation]())


def _find(source: str, *names: str) -> str | None:
    """The local path of one of a model's files, or None if the model has no such file."""
    try:
        path: str | None = cached_file(source, str(PurePosixPath(*names)))
    except OSError:
        return None
    return path


def _read_json(source: str, *names: str) -> Any:
    path = _find(source, *names)
    return json.loads(Path(path).read_bytes()) if path else {}


def _unsupported(source: str, what: str) -> InputError:
    return InputError(f"gradatim cannot run '{source}': it has {what}.")
