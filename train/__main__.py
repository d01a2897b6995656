"""Trains from a shard folder without the workflow, alone or under torchrun."""

import argparse
import json
import sys
from pathlib import Path

from gradatim.scoring.curriculum.pacing import Pacing
from gradatim.scoring.errors import InputError, explained
from gradatim.train.engine.run import train_run
from gradatim.train.presets import PRESETS, overridden
from gradatim.train.settings import TrainSettings


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m gradatim.train", description=__doc__)
    parser.add_argument("shards", type=Path)
    parser.add_argument("folder", type=Path, help="where the run is written")
    parser.add_argument("--preset", choices=PRESETS, default="tiny")
    parser.add_argument("--train", type=json.loads, default={}, help='JSON, as in {"steps": 400}')
    parser.add_argument(
        "--pacing", type=json.loads, default={}, help='JSON, as in {"power": 2, "initial": 0.01}'
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--baseline", type=Path, help="the baseline's run.json")
    parser.add_argument("--label", default="training")
    parser.add_argument("--tensorboard", action="store_true")
    arguments = vars(parser.parse_args())
    try:
        preset = PRESETS[arguments.pop("preset")]
        settings = TrainSettings(**overridden(vars(preset.train), arguments.pop("train")))
        pacing = Pacing(**arguments.pop("pacing"))
    except (TypeError, ValueError) as error:
        parser.error(str(error))
    try:
        train_run(settings=settings, pacing=pacing, **arguments)
    except (InputError, OSError) as error:
        sys.exit(explained(error))
    except KeyboardInterrupt:
        sys.exit(130)


main()
