"""Writes the pairs that our trainer would draw in a run, for another trainer to train on."""

from io import BytesIO
from itertools import islice
from pathlib import Path

from gradatim.scoring.curriculum.pacing import Pacing
from gradatim.scoring.curriculum.sampler import Sampler
from gradatim.scoring.curriculum.shard_folder import ShardFolder
from gradatim.scoring.exports.lines import opened_lines
from gradatim.scoring.storage.files import atomic_path
from gradatim.train.engine.budget import Budget
from gradatim.train.engine.identity import with_curriculum_length
from gradatim.train.settings import TrainSettings


def write_ordered_pairs(
    shards: Path, text: Path, settings: TrainSettings, pacing: Pacing, seed: int, output: Path
) -> None:
    """Writes lines of source, target and update. `text` is the shards' pairs as a sorted TSV.

    Updates are filled by target tokens even under `batch_sentences`, since easy sentences are shorter.
    """
    pairs = ShardFolder(shards).pairs()
    tokens = pairs.all_target_tokens()
    budget = Budget.of(settings, len(pairs), tokens)
    batch = budget.batch * tokens / len(pairs) if budget.by_sentences else budget.batch
    pacing = with_curriculum_length(pacing, budget.steps, baseline=None)
    draws = islice(Sampler(len(pairs), pacing, batch, seed, pairs.target_tokens), budget.steps)
    with opened_lines(text) as lines, atomic_path(output) as scratch, scratch.open("wb") as file:
        for update, draw in enumerate(draws):
            lines.write(draw.rows, drawn := BytesIO())
            file.write(drawn.getvalue().replace(b"\n", b"\t%d\n" % update))
