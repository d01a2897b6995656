"""Log-likelihood under a Hugging Face causal language model, in one pass.

Nearly all the time goes on matrix products, so the way to save is to feed the model fewer pieces:
sentences that start alike share that start, and rows are batched by length, with little padding.
"""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from torch import Tensor

from gradatim.scoring.errors import InputError
from gradatim.scoring.hardware.selection import within_memory
from gradatim.scoring.models.pretrained.base import PretrainedNetwork, Window, costs_of
from gradatim.scoring.models.pretrained.loading import NetworkOptions
from gradatim.scoring.models.pretrained.prefix_trees import PrefixTree, prefix_trees

BATCH_PIECES = {"cpu": 512, "gpu": 8192}
LONGEST_WINDOW = 512
# Larger trees would share a little more, and spend more on attention.
TREE_PIECES = 128
# These go by the mask and the positions that they are given, and not by a piece's place in its row.
TREE_MODELS = ("gpt2", "gpt_neox", "llama", "qwen2", "qwen3")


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
        config = self.model.config
        has_local_layers = "sliding_attention" in (getattr(config, "layer_types", None) or ())
        self._takes_trees = config.model_type in TREE_MODELS and not has_local_layers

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

    def piece_costs(self, windows: Sequence[Window]) -> NDArray[np.float32]:
        costs = np.empty(sum(len(window.scored) for window in windows), dtype=np.float32)
        trees = prefix_trees(windows, min(TREE_PIECES, self._longest) * self._takes_trees)
        trees.sort(key=lambda tree: -len(tree.pieces))
        # Every piece has a row of logits.
        most_pieces, start = min(BATCH_PIECES[self.hardware.kind], self.batch_positions), 0
        while start < len(trees):
            batch = trees[start : start + max(1, most_pieces // len(trees[start].pieces))]
            places = [place for tree in batch for _, _, place in tree.targets]
            costs[places] = np.concatenate(list(within_memory(self._costs, batch)))
            start += len(batch)
        return costs

    @torch.inference_mode()
    def _costs(self, trees: Sequence[PrefixTree]) -> NDArray[np.float32]:
        """The costs of these trees' targets. The first tree must be the largest."""
        device, width = self.hardware.device, len(trees[0].pieces)

        def padded(rows: Iterable[list[int]], filler: int) -> Tensor:
            return torch.tensor(
                [row + [filler] * (width - len(row)) for row in rows], device=device
            )

        inputs = {"input_ids": padded((tree.pieces for tree in trees), self._start)}
        if self._takes_trees:
            ends = padded((tree.ends for tree in trees), width)[:, None, None, :]
            places = torch.arange(width, device=device)
            is_seen = (places <= places[:, None]) & (places[:, None] < ends)  # [trees, 1, by, of]
            dtype = self.model.dtype
            inputs["attention_mask"] = (~is_seen).to(dtype) * torch.finfo(dtype).min
            inputs["position_ids"] = padded((tree.depths for tree in trees), 0)
        targets = [
            (row * width + place, answer)
            for row, tree in enumerate(trees)
            for place, answer, _ in tree.targets
        ]
        rows, answers = torch.tensor(targets, device=device).T
        return costs_of(answers, self.model(**inputs, use_cache=False).logits.flatten(0, 1), rows)
