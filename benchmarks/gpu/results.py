"""What do whole runs reach, and in how long?"""

import json
import os
import subprocess
import sys
import time
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.gpu.setup import Result, Setup
from gradatim.scoring.curriculum.pacing import INITIAL_COMPETENCE, Pacing
from gradatim.scoring.storage.files import read_json
from gradatim.train.decoding.test_set import decode_test
from gradatim.train.engine.run import train_run


def check_base(setup: Setup) -> Result:
    """Greedy search and BLEU are those of Kulokoski (2024). His split must come with the shards."""
    run = setup.work / "base"
    train_run(setup.shards, run, setup.settings("base"), Pacing(), seed=1, label="base")
    decode_test(run / "model.pt", setup.shards, 1, run / "test.txt", run / "test.json", "kulokoski")
    record = read_json(run / "run.json")
    return {
        "test_bleu": read_json(run / "test.json")["test_bleu"],
        "minutes": (record["train_seconds"] + record["dev_seconds"]) / 60,
        "dev_bleu": [point["dev_bleu"] for point in record["curve"]],
        **{key: record[key] for key in ("steps", "epochs", "train_seconds", "data_seconds")},
    }


def check_sharing(setup: Setup) -> Result:
    """Times one `tiny` run alone on a card, and then the six of a report at once."""
    paced = Pacing(power=2, initial=INITIAL_COMPETENCE)
    runs = [(seed, pacing) for seed in (1, 2, 3) for pacing in (Pacing(), paced)]
    runs = runs[:2] if setup.is_toy else runs
    alone, _ = _side_by_side(setup, runs[:1])
    together, scores = _side_by_side(setup, runs)
    return {
        "runs": len(runs),
        "alone_seconds": alone,
        "together_seconds": together,
        "dev_bleu": scores,
    }


def _side_by_side(setup: Setup, runs: list[tuple[int, Pacing]]) -> tuple[float, list[float]]:
    """The wall seconds, and each run's last dev BLEU."""
    first_card = os.environ.get("CUDA_VISIBLE_DEVICES", "0").partition(",")[0]
    environment = {**os.environ, "OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": first_card}
    settings = json.dumps(asdict(setup.settings("tiny")))
    with TemporaryDirectory(dir=setup.work) as place:
        folders, started = (
            [Path(place, str(number)) for number in range(len(runs))],
            time.monotonic(),
        )
        jobs = [
            subprocess.Popen(
                [
                    *(sys.executable, "-m", "gradatim.train", str(setup.shards), str(folder)),
                    *(
                        f"--train={settings}",
                        f"--pacing={json.dumps(asdict(pacing))}",
                        f"--seed={seed}",
                    ),
                ],
                env=environment,
            )
            for folder, (seed, pacing) in zip(folders, runs, strict=True)
        ]
        if {job.wait() for job in jobs} != {0}:
            raise RuntimeError("a run failed. Its message is in the output.")
        seconds = time.monotonic() - started
        return seconds, [read_json(each / "run.json")["curve"][-1]["dev_bleu"] for each in folders]
