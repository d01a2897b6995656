"""Does the sampled softmax bias a comparison, by smoothing labels differently in each arm?

Smoothing is spread over an update's shortlist, which holds the update's own pieces. This measures how
far that spread lies from the baseline's, and trains a curriculum's runs again with the baseline's.
"""

import argparse
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from torch import Tensor

from gradatim.scoring.curriculum.pacing import Pacing
from gradatim.scoring.curriculum.sampler import Sampler
from gradatim.scoring.curriculum.sentences import Sentences
from gradatim.scoring.curriculum.shard_folder import ShardFolder
from gradatim.scoring.storage.files import read_json
from gradatim.train.cost import batch_tokens
from gradatim.train.data.sampled_softmax import Shortlist, Shortlister
from gradatim.train.data.subwords import Subwords
from gradatim.train.engine.loss import Labels
from gradatim.train.engine.run import train_run
from gradatim.train.settings import TrainSettings

UPDATES = 3000
CPU = torch.device("cpu")


def mean_spread(
    shards: ShardFolder, settings: TrainSettings, competence: float, seed: int
) -> Tensor:
    """Each piece's mean share of the smoothing."""
    pairs, vocabulary = shards.pairs(), Subwords(*shards.subword_models()).sizes()[-1]
    assert settings.negatives, "these runs have the full softmax"
    shortlister = Shortlister(pairs.targets, vocabulary, settings.negatives)
    pacing, random = Pacing(initial=competence, final=competence), np.random.default_rng(seed)
    draws = Sampler(len(pairs), pacing, batch_tokens(settings), seed, pairs.target_tokens)
    spread = torch.zeros(vocabulary)
    for draw in islice(draws, UPDATES):
        shortlist = shortlister.draw(pairs.targets.select(draw.rows), random, CPU)
        assert isinstance(shortlist, Shortlist)
        spread[shortlist.pieces] += 1 / len(shortlist.pieces) / UPDATES
    return spread


@dataclass(frozen=True)
class _Respread:
    """A shortlist whose smoothing has this mean spread, whatever pairs the update holds."""

    shortlist: Shortlist
    spread: Tensor

    def narrow(self, *arguments: Any) -> tuple[Tensor, Tensor, Labels]:
        weight, bias, labels = self.shortlist.narrow(*arguments)
        shares = self.spread[self.shortlist.pieces] * self.shortlist.log_weights.exp()
        return weight, bias, labels._replace(smoothing_shares=shares / shares.sum())


def retrained(shards: Path, record: dict[str, Any], spread: Tensor) -> dict[str, Any]:
    """The last evaluation of the same run, trained with this spread."""
    draw = Shortlister.draw

    def respread(self: Shortlister, targets: Sentences, *rest: Any) -> _Respread:
        shortlist = draw(self, targets, *rest)
        assert isinstance(shortlist, Shortlist)
        return _Respread(shortlist, spread)

    settings = replace(TrainSettings(**record["settings"]), evaluations=1, device="cpu")
    with TemporaryDirectory() as folder, patch.object(Shortlister, "draw", respread):
        train_run(shards, Path(folder), settings, Pacing(**record["pacing"]), record["seed"])
        return dict(read_json(Path(folder, "run.json"))["curve"][-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shards", type=Path, help="such as data/fren/shards/rarity")
    parser.add_argument("runs", type=Path, nargs="+", help="the curriculum's run folders")
    given = parser.parse_args()
    records = [read_json(run / "run.json") for run in given.runs]
    shards, settings = ShardFolder(given.shards), TrainSettings(**records[0]["settings"])
    baseline = mean_spread(shards, settings, 1.0, seed=1)
    for competence in (0.01, 0.1, 0.3, 0.6, 1.0):
        moved = (mean_spread(shards, settings, competence, seed=2) - baseline).abs().sum() / 2
        print(f"competence {competence}: {moved:.1%} of the smoothing lies elsewhere")
    for record in records:
        points = record["curve"][-1], retrained(given.shards, record, baseline)
        for key in ("dev_bleu", "dev_loss"):
            print(
                f"seed {record['seed']}, {key}: {points[0][key]:.3f}, respread {points[1][key]:.3f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
