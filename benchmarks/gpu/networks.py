"""Do the pretrained scorers' networks agree with the CPU, and fit in 8 GB?

They have the default models' shapes and random weights, so nothing is downloaded.
"""

import json
import string
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray

from benchmarks.gpu.agreement import LOSS_LIMITS, relative_error
from benchmarks.gpu.setup import Result, Setup, peak_gigabytes
from gradatim.scoring.hardware.selection import USUAL_GIGABYTES
from gradatim.scoring.models.pretrained.base import PretrainedNetwork
from gradatim.scoring.models.pretrained.causal import CausalNetwork
from gradatim.scoring.models.pretrained.contexts import ContextCounts
from gradatim.scoring.models.pretrained.loading import LoadedModel, NetworkOptions
from gradatim.scoring.models.pretrained.masked import MaskedNetwork
from gradatim.scoring.models.pretrained.sentence_encoder import SentenceEncoder
from gradatim.scoring.models.pretrained.student import Student
from gradatim.scoring.storage.files import write_text

_LETTERS = list(string.ascii_lowercase)
_TOY = {"hidden_size": 16, "num_hidden_layers": 2, "intermediate_size": 16, "vocab_size": 40}
_TOY_HEADS = {"num_attention_heads": 2, "num_key_value_heads": 2}
_MULTILINGUAL_BERT = {"vocab_size": 119_547}
_QWEN = {
    "vocab_size": 151_936,
    "hidden_size": 896,
    "intermediate_size": 4864,
    "num_hidden_layers": 24,
    "num_attention_heads": 14,
    "num_key_value_heads": 2,
    "tie_word_embeddings": True,
}
# Enough sentences to fill many batches. `bert-fast` gets as many as `fren` has.
TIMED_SENTENCES = {"bert": 5000, "causal": 20_000, "bert-fast": 160_000, "embedding": 50_000}
COMPARED_SENTENCES, TAUGHT_SENTENCES, SENTENCE_LETTERS = 12, 8000, 11


def check_network(setup: Setup, kind: str) -> Result:
    network = {"causal": CausalNetwork, "embedding": SentenceEncoder}.get(kind, MaskedNetwork)
    sentences = _sentences(COMPARED_SENTENCES if setup.is_toy else TIMED_SENTENCES[kind])
    compared = sentences[:COMPARED_SENTENCES]
    with TemporaryDirectory(dir=setup.work) as folder:
        _save_random_model(Path(folder), kind == "causal", setup.is_toy)
        options = NetworkOptions(folder, setup.device, setup.hardware().precision)
        ours = network(options)
        plain = network(replace(options, device="cpu", precision="float32"))
        score, score_plainly = (
            _students(ours, plain, sentences, Path(folder) / "student.pt")
            if kind == "bert-fast"
            else [_scoring(ours), _scoring(plain)]
        )
        error = relative_error(score(compared), score_plainly(compared))
        started = time.perf_counter()
        score(sentences)
        seconds = time.perf_counter() - started
    gigabytes = peak_gigabytes(ours.hardware)
    return {
        "passed": error <= LOSS_LIMITS[ours.hardware.precision]
        and (gigabytes or 0) <= USUAL_GIGABYTES,
        "precision": ours.hardware.precision,
        "error": error,
        "peak_gigabytes": gigabytes,
        "sentences_per_second": len(sentences) / seconds,
    }


def _scoring(network: LoadedModel) -> Callable[[list[str]], NDArray[Any]]:
    if isinstance(network, SentenceEncoder):
        return network.sentence_vectors
    assert isinstance(network, PretrainedNetwork)
    return network.score


def _students(
    ours: LoadedModel, plain: LoadedModel, sentences: list[str], path: Path
) -> list[Callable[[list[str]], NDArray[np.float64]]]:
    """One student, taught on the device, as it scores there and on the CPU."""
    assert isinstance(ours, MaskedNetwork) and isinstance(plain, MaskedNetwork)
    taught = sentences[:TAUGHT_SENTENCES]
    counts, windows = ContextCounts(taught, ours), ours.windows(taught)
    first, second = Student(ours, counts), Student(plain, counts)
    first.learn(windows, ours.piece_costs(windows), seed=1)
    first.save(path)
    second.load(path)
    return [first.score, second.score]


def _sentences(count: int) -> list[str]:
    random = np.random.default_rng(1)
    lengths = 1 + random.poisson(SENTENCE_LETTERS - 1, count)
    return [" ".join(random.choice(_LETTERS, length)) for length in lengths]


def _save_random_model(folder: Path, is_causal: bool, is_toy: bool) -> None:
    torch.manual_seed(1)
    transformers.logging.disable_progress_bar()
    shape = _TOY | _TOY_HEADS if is_toy else _QWEN if is_causal else _MULTILINGUAL_BERT
    # Wider than usual, or every piece would be about as likely as any other, whatever went wrong.
    sizes: dict[str, Any] = {**shape, "initializer_range": 0.5 if is_toy else 0.04}
    tokenizer: transformers.PreTrainedTokenizerBase
    if is_causal:
        model = transformers.AutoModelForCausalLM.from_config(transformers.Qwen2Config(**sizes))
        pieces = ["<|endoftext|>", "Ġ", *_LETTERS]
        tokenizer = transformers.Qwen2Tokenizer({piece: n for n, piece in enumerate(pieces)}, [])
    else:
        model = transformers.AutoModelForMaskedLM.from_config(transformers.BertConfig(**sizes))
        pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *_LETTERS]
        tokenizer = transformers.BertTokenizer({piece: n for n, piece in enumerate(pieces)})
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    # With these, the masked model is also a sentence encoder.
    modules = [{"type": "Transformer", "path": ""}, {"type": "Pooling", "path": "pooling"}]
    write_text(folder / "modules.json", json.dumps(modules))
    write_text(folder / "pooling/config.json", json.dumps({"pooling_mode": "cls"}))
