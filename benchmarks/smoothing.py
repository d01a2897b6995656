"""How far does the sampled softmax move label smoothing between a curriculum and its baseline?

Smoothing is spread over each update's shortlist, which holds the update's own pieces. This compares
the mean of that spread at each competence with the baseline's, by total variation distance.
"""

import argparse
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from gradatim.scoring.curriculum.pacing import Pacing
from gradatim.scoring.curriculum.sampler import Sampler
from gradatim.scoring.curriculum.shard_folder import ShardFolder
from gradatim.train.cost import batch_tokens
from gradatim.train.data.sampled_softmax import MaskedShortlist, Shortlister
from gradatim.train.data.subwords import Subwords
from gradatim.train.presets import PRESETS

UPDATES = 3000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shards", type=Path, help="such as data/fren/shards/rarity")
    shards, settings = ShardFolder(parser.parse_args().shards), PRESETS["tiny"].train
    pairs, vocabulary = shards.pairs(), Subwords(*shards.subword_models()).sizes()[-1]
    assert settings.negatives
    shortlister = Shortlister(pairs.targets, vocabulary, settings.negatives)

    def mean_spread(competence: float, seed: int) -> NDArray[np.float64]:
        pacing, random = Pacing(initial=competence, final=competence), np.random.default_rng(seed)
        draws = Sampler(len(pairs), pacing, batch_tokens(settings), seed, pairs.target_tokens)
        spread = np.zeros(vocabulary)
        for draw in islice(draws, UPDATES):
            targets = pairs.targets.select(draw.rows)
            shortlist = shortlister.draw(targets, random, torch.device("cpu"), fixed_shape=True)
            assert isinstance(shortlist, MaskedShortlist)
            spread += shortlist.smoothing_shares.numpy() / UPDATES
        return spread

    baseline = mean_spread(1.0, seed=1)
    for competence in (0.01, 0.1, 0.3, 0.6, 1.0):
        moved = np.abs(mean_spread(competence, seed=2) - baseline).sum() / 2
        print(
            f"competence {competence}: {moved:.1%} of the smoothing lies elsewhere, "
            f"or {moved * settings.label_smoothing:.2%} of a target"
        )


if __name__ == "__main__":
    main()
