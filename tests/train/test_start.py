import json
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest
import torch

from gradatim.scoring.curriculum.pacing import Pacing
from gradatim.scoring.curriculum.shard_folder import ShardFolder
from gradatim.scoring.errors import InputError
from gradatim.scoring.storage.files import read_json
from gradatim.train.engine.checkpoints import Checkpoint
from gradatim.train.engine.identity import RunIdentity
from gradatim.train.engine.run import train_run
from gradatim.train.engine.start import SHAPE, StartingModel
from gradatim.train.settings import TrainSettings


@pytest.fixture(scope="module")
def earlier(shards, brief, tmp_path_factory):
    folder = tmp_path_factory.mktemp("earlier")
    train_run(shards, folder, replace(brief, width=32, gated=True), Pacing(), seed=5)
    return folder


def test_a_run_begins_at_the_earlier_weights_and_is_named_for_them(
    earlier, shards, brief, tmp_path
):
    start = StartingModel.read(earlier)
    still = {"learning_rate": 1e-12, "embedding_learning_rate": 1e-12, "average": 0.9}
    settings = TrainSettings(**start.shaped(vars(brief), {}) | still)
    train_run(shards, tmp_path / "run", settings, Pacing(), seed=1, start=start)
    before, after = (Checkpoint.load(each / "model.pt") for each in (earlier, tmp_path / "run"))
    torch.testing.assert_close(after.weights, before.weights)

    def key(run):
        start = run and StartingModel.read(run)
        return RunIdentity.of(ShardFolder(shards), settings, Pacing(), 1, None, start).key()

    moved = shutil.copytree(earlier, tmp_path / "moved")
    recorded = RunIdentity.from_record(read_json(tmp_path / "run/run.json"), None).key()
    assert recorded == key(earlier) == key(moved / "model.pt") != key(tmp_path / "run")
    assert "start" not in json.loads(key(None)), "stored runs are named without it"


def test_other_subwords_or_another_shape_are_refused(earlier, make_shards, shards, brief, tmp_path):
    start = StartingModel.read(earlier)
    settings = TrainSettings(**start.shaped(vars(brief), {}))
    with pytest.raises(InputError, match="other subwords"):
        train_run(make_shards(joint=False), tmp_path, settings, Pacing(), seed=1, start=start)
    with pytest.raises(InputError, match="shape"):
        train_run(shards, tmp_path, replace(settings, heads=2), Pacing(), seed=1, start=start)
    with pytest.raises(InputError, match="leave `width` out"):
        start.shaped(vars(brief), {"width": brief.width})
    with pytest.raises(InputError, match="not a run's folder"):
        StartingModel.read(shards)


def test_the_command_does_not_overwrite_its_start(earlier, shards):
    command = [sys.executable, "-m", "gradatim.train", shards, earlier, "--start-from", earlier]
    assert "would overwrite" in subprocess.run(command, capture_output=True, text=True).stderr


def test_the_shape_is_every_setting_before_the_budget():
    names = list(vars(TrainSettings()))
    assert list(SHAPE) == names[: names.index("steps")]
