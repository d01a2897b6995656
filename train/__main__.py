"""Trains from a shard folder without the workflow, alone or under torchrun."""

import argparse
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from gradatim.scoring.curriculum.pacing import Pacing
from gradatim.scoring.errors import InputError, reported_errors, unknown
from gradatim.train.engine.start import StartingModel
from gradatim.train.presets import PRESETS, overridden
from gradatim.train.settings import TrainSettings


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m gradatim.train", description=__doc__)
    parser.add_argument("shards", type=Path)
    parser.add_argument("folder", type=Path, help="where the run is written")
    parser.add_argument("--preset", choices=PRESETS, default="tiny")
    parser.add_argument("--train", type=_mapping, default={}, help='JSON, as in {"steps": 400}')
    parser.add_argument(
        "--pacing", type=_mapping, default={}, help='JSON, as in {"power": 2, "initial": 0.01}'
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--baseline", type=Path, help="the baseline's run.json")
    parser.add_argument("--start-from", type=Path, metavar="RUN", help="an earlier run's folder")
    parser.add_argument("--label", default="training")
    parser.add_argument("--tensorboard", action="store_true", help="log in FOLDER/tensorboard")
    parser.add_argument("--tensorboard-folder", type=Path, help="log there instead")
    given = parser.parse_args()
    try:
        values = overridden(vars(PRESETS[given.preset].train), given.train)
        start = StartingModel.read(given.start_from) if given.start_from else None
        if start and start.path.parent.resolve() == given.folder.resolve():
            raise ValueError("the new run would overwrite the one that it starts from")
        settings = TrainSettings(**(start.shaped(values, given.train) if start else values))
        for key in given.pacing.keys() - vars(Pacing()).keys():
            raise ValueError(unknown("key", key, vars(Pacing())))
        pacing = Pacing(**given.pacing)
        if not 0 <= given.seed < 2**32:
            raise ValueError("`seed` must be 0 or more, and below 2**32")
    except (ValueError, InputError) as error:
        parser.error(str(error))
    board = given.tensorboard_folder or (
        given.folder / "tensorboard" if given.tensorboard else None
    )

    from gradatim.train.engine.run import train_run  # slow to import, so mistakes are told first

    with reported_errors():
        train_run(
            given.shards,
            given.folder,
            settings,
            pacing,
            given.seed,
            given.baseline,
            given.label,
            board,
            start,
        )


def _mapping(text: str) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(found := json.loads(text), dict):
            return found
    raise argparse.ArgumentTypeError('must be a JSON object, as in {"steps": 400}')


main()
