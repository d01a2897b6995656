"""Where a run looked as it translated the sentences that got worse.

They are known only when the runs are compared, so the report loads the models itself.
"""

from pathlib import Path

import numpy as np

from gradatim.workflow.report.page import Json

MOST_PIECES = 40  # of each side


def with_attention(sentences: list[Json], models: dict[str, Path]) -> list[Json]:
    """Gives each sentence its `attention` by arm. An arm whose model has been deleted has none."""
    maps = {
        arm: _attention(model, [(each["source"], each[arm]) for each in sentences])
        for arm, model in models.items()
        if sentences and model.exists()
    }
    return [
        {**sentence, "attention": {arm: some[number] for arm, some in maps.items()}}
        for number, sentence in enumerate(sentences)
    ]


def _attention(model: Path, pairs: list[tuple[str, str]]) -> list[Json]:
    """Each output piece's attention to the source, as the mean over layers and heads."""
    from gradatim.scoring.hardware.selection import Hardware
    from gradatim.train.engine.checkpoints import Checkpoint

    translator = Checkpoint.load(model).translator(Hardware.choose("cpu", "float32"))
    subwords, found = translator.subwords, []
    for source, output in pairs:
        maps = translator.attention(
            subwords.source.encode([source])[0][:MOST_PIECES],
            subwords.target.encode([output])[0][:MOST_PIECES],
        )
        weights = np.mean(maps["weights"]["source"], axis=(0, 1)).round(3).tolist()
        found.append(
            {key: maps[key] for key in ("source_pieces", "output_pieces")} | {"weights": weights}
        )
    return found
