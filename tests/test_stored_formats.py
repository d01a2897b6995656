"""What a released gradatim stored still opens. The files were made from sentences of `demo`'s grammar."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import torch

from gradatim.scoring.curriculum.pacing import Pacing
from gradatim.scoring.curriculum.shard_folder import ShardFolder
from gradatim.scoring.errors import InputError
from gradatim.scoring.storage.files import read_json
from gradatim.train.engine.checkpoints import Checkpoint
from gradatim.train.engine.run import train_run
from gradatim.workflow.cli.show import describe

STORED = Path(__file__).with_name("stored") / "format-1"


def test_a_checkpoint_translates_as_it_did():
    checkpoint = Checkpoint.load(STORED / "run/model.pt")
    checkpoint = replace(checkpoint, settings=replace(checkpoint.settings, precision="float32"))
    sources = ShardFolder(STORED / "shards").held_out("test").sources
    expected = (STORED / "run/test-beam5.txt").read_text().splitlines()
    assert checkpoint.translator().translate(sources, beam=5) == expected


def test_shards_train_and_tables_show(tmp_path):
    settings = replace(Checkpoint.load(STORED / "run/model.pt").settings, steps=4)
    train_run(STORED / "shards", tmp_path, settings, Pacing(1, 0.1, 3), seed=1)
    early, late = read_json(tmp_path / "run.json")["curve"]
    assert early["dev_loss_admitted"] is None and late["dev_loss_admitted"] == late["dev_loss"]
    pairs = len(ShardFolder(STORED / "shards").pairs().targets)
    assert pairs > 300 and f"{pairs} rows" in describe(STORED / "scores.parquet", None, 1)


@pytest.mark.parametrize("block", [64, 1 << 22])
@pytest.mark.parametrize(
    "name, digest", [("shards", "362537b8b70dfd2a"), ("mapped-shards", "24d16913c6b4d111")]
)
def test_shards_keep_the_digest_that_names_their_runs(monkeypatch, block, name, digest):
    monkeypatch.setattr("gradatim.scoring.curriculum.mapped_pairs.BLOCK_BYTES", block)
    folder = ShardFolder(STORED / name)
    folder.manifest.pop("content_digest", None)
    assert folder.digest() == digest


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_loading_runs_no_pickled_code_and_refuses_a_later_format(tmp_path):
    torch.save({"format": 1, "weights": Touches(tmp_path / "ran")}, tmp_path / "model.pt")
    with pytest.raises(InputError, match="not a gradatim checkpoint"):
        Checkpoint.load(tmp_path / "model.pt")
    assert not (tmp_path / "ran").exists()
    torch.save({"format": 99}, tmp_path / "model.pt")
    with pytest.raises(InputError, match="Upgrade gradatim"):
        Checkpoint.load(tmp_path / "model.pt")


@pytest.mark.parametrize("name", ["shards", "mapped-shards"])
def test_the_trainer_sees_the_pieces_of_the_parquet_files(name):
    stored = pl.read_parquet(STORED / name / "*.parquet")["source_ids"]
    found = ShardFolder(STORED / name).pairs().sources.select(np.arange(len(stored)))
    assert found.lengths.tolist() == stored.list.len().to_list()
    assert found.flat().tolist() == [piece for pieces in stored for piece in pieces]
