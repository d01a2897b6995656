"""One update at a time: draw pairs, pack them, take the gradient, step."""

import torch
from torch import Tensor

from scoring.curriculum.pacing import Pacing
from scoring.curriculum.sampler import Sampler
from scoring.curriculum.shard_folder import SortedPairs
from scoring.hardware import Hardware
from train.loss import projected_cross_entropy
from train.models.transformer import Transformer
from train.optimisers import optimisers_for, rate_factor
from train.packing import pack
from train.settings import TrainSettings


class Trainer:
    def __init__(
        self,
        pairs: SortedPairs,
        vocabulary: int,
        settings: TrainSettings,
        pacing: Pacing,
        seed: int,
        hardware: Hardware,
    ) -> None:
        # Made on the CPU from the seed alone, so that all arms start from the same weights.
        torch.manual_seed(seed)
        self.model = Transformer(settings, vocabulary).to(hardware.device)
        self.served: list[dict[str, float]] = []
        self._settings, self._hardware = settings, hardware
        self._percentiles = pairs.percentiles
        self._sources, self._targets = (
            pairs.sources.cut(settings.max_pieces),
            pairs.targets.cut(settings.max_pieces),
        )
        lengths = self._targets.lengths + 1  # EOS is a target token too
        self.epoch_tokens = int(lengths.sum())
        self._sampler = Sampler(pairs.percentiles, lengths, pacing, settings.batch_tokens, seed)
        self._optimisers = optimisers_for(self.model, settings, hardware.dtype)

    def update(self) -> Tensor:
        """Gives the summed loss, still on the device: reading it would make a GPU wait."""
        draw = next(self._sampler)
        batch = pack(
            self._sources.select(draw.rows), self._targets.select(draw.rows), self._hardware.device
        )
        with self._hardware.autocast():
            states = self.model(batch)
        dtype = self._hardware.dtype
        loss = projected_cross_entropy(
            states.to(dtype),
            self.model.embedding.weight.to(dtype),
            batch.labels,
            self._settings.label_smoothing,
        )
        (loss / self._settings.batch_tokens).backward()
        step = len(self.served)
        for optimiser in self._optimisers:
            optimiser.step(rate_factor(step, self._settings))

        percentiles = self._percentiles[draw.rows]
        self.served.append(
            {
                "step": step,
                "competence": draw.competence,
                "mean_percentile": float(percentiles.mean()),
                "max_percentile": float(percentiles.max()),
                "target_tokens": draw.target_tokens,
            }
        )
        return loss.detach()
