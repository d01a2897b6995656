"""Sentence embeddings from a sentence-transformers model, run with transformers alone.

It is faster than that library's `encode` since sentences of equal length are batched with no padding,
copies are encoded once, an x86 CPU multiplies in int8, and a model that pools its first position
computes only that one after the last attention.
"""

import unicodedata
from collections.abc import Sequence

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from torch import Tensor, nn

from gradatim.scoring.errors import InputError
from gradatim.scoring.hardware.selection import within_memory
from gradatim.scoring.models.pretrained.base import NOT_FINITE, Window, equal_length_batches
from gradatim.scoring.models.pretrained.loading import LoadedModel, NetworkOptions, loading
from gradatim.scoring.models.pretrained.sentence_modules import SentenceModules

BATCH_PIECES = {"cpu": 384, "gpu": 16_384}
# Anything longer is not a sentence, and its start says enough about it.
MOST_CHARACTERS = 10_000
_ROLE = "sentence encoder"


class SentenceEncoder(LoadedModel):
    unused_weights = ("pooler.",)
    needed_part = "layers"

    def __init__(self, settings: NetworkOptions) -> None:
        # First, so that an unfit model is refused before its weights are downloaded.
        with loading(settings.model, _ROLE):
            self._modules = SentenceModules.read(settings.model)
        super().__init__(settings, transformers.AutoModel, _ROLE)
        if self.model.config.is_encoder_decoder or not self.tokenizer.is_fast:
            raise InputError(
                f"gradatim cannot run '{settings.model}': it needs a model that is an encoder "
                "alone, with a fast tokeniser."
            )
        self._modules.head.to(self.hardware.device)
        if settings.precision == "auto" and self.hardware.precision == "float32":
            self.try_int8()
        if self._modules.poolings == ["cls"] and (norm := self.norm_after_last_attention()):
            norm.register_forward_pre_hook(lambda _, inputs: inputs[0][:, :1])

    def sentence_vectors(self, sentences: Sequence[str]) -> NDArray[np.float32]:
        """Returns unit vectors. An over-long sentence gets the mean over its windows, by length."""
        numbers = {text: number for number, text in enumerate(dict.fromkeys(sentences))}
        encoded = self._encode(
            self._prepared(list(numbers), self._modules.prompt),
            truncation=True,
            max_length=min(self._modules.longest_input or self.longest_input, self.longest_input),
            return_overflowing_tokens=True,
        )
        windows = encoded["input_ids"]
        weighted = self._vectors(windows) * torch.tensor([[len(each)] for each in windows])
        sums = torch.zeros(len(numbers), weighted.shape[1])
        sums.index_add_(0, torch.tensor(encoded["overflow_to_sample_mapping"]), weighted)
        return nn.functional.normalize(sums).numpy()[[numbers[text] for text in sentences]]

    def pieces(self, sentences: Sequence[str]) -> list[list[int]]:
        """Each sentence's piece ids, without special tokens."""
        # Full-width digits and letters become the usual ones, which is how a translation has them.
        texts = [unicodedata.normalize("NFKC", text) for text in self._prepared(sentences)]
        encoded = self._encode(
            texts,
            add_special_tokens=False,
            return_attention_mask=False,
            return_token_type_ids=False,
        )
        ids: list[list[int]] = encoded["input_ids"]
        return ids

    def spellings(self, pieces: Sequence[int]) -> list[str | None]:
        """Each piece as text, or None for the one that stands for unknown text."""
        unknown = self.tokenizer.unk_token_id
        return [None if each == unknown else str(self.tokenizer.decode([each])) for each in pieces]

    def piece_vectors(self, pieces: Sequence[int]) -> NDArray[np.float32]:
        """Returns the unit vector that each piece has as a sentence by itself."""
        example = self._encode([f"{self._modules.prompt}a"], return_special_tokens_mask=True)
        ids, is_special = example["input_ids"][0], example["special_tokens_mask"][0]
        place = max(number for number, special in enumerate(is_special) if not special)
        return self._vectors([[*ids[:place], each, *ids[place + 1 :]] for each in pieces]).numpy()

    def _prepared(self, sentences: Sequence[str], prompt: str = "") -> list[str]:
        texts = [prompt + text[:MOST_CHARACTERS].strip() for text in sentences]
        return [text.lower() for text in texts] if self._modules.lower_case else texts

    @torch.no_grad()
    def _vectors(self, inputs: Sequence[list[int]]) -> Tensor:
        """The unit vectors of inputs that fit the model, on the CPU."""

        def encode(numbers: Sequence[int]) -> Tensor:
            pieces = torch.tensor([inputs[each] for each in numbers], device=self.hardware.device)
            states = self.model(input_ids=pieces).last_hidden_state.float()
            return self._modules.sentence_vectors(states).cpu()

        windows = [Window(number, pieces, range(0)) for number, pieces in enumerate(inputs)]
        batches = list(equal_length_batches(windows, BATCH_PIECES[self.hardware.kind]))
        vectors = torch.cat([each for batch in batches for each in within_memory(encode, batch)])
        if not vectors.isfinite().all():
            raise InputError(NOT_FINITE)
        return nn.functional.normalize(vectors)[np.argsort(np.concatenate(batches))]
