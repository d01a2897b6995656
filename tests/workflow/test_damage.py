"""Damage that keeps a file's size is found, and the file is named. So are runs that cannot be compared."""

import random
import shutil
from pathlib import Path
from types import SimpleNamespace

import polars as pl
import pytest
import torch

from gradatim import InputError, PacedBatches
from gradatim.scoring.storage import provenance
from gradatim.scoring.storage.provenance import DigestCache, write_record
from gradatim.scoring.storage.tables import write_table
from gradatim.train.engine.checkpoints import Checkpoint
from gradatim.workflow.cli.show import describe
from gradatim.workflow.report.runs import check_comparable

MODEL = Path(__file__).parents[1] / "stored/format-1/run/model.pt"


def with_a_flipped_bit(path, times):
    whole, places = path.read_bytes(), random.Random(1)
    for _ in range(times):
        content = bytearray(whole)
        content[places.randrange(len(whole))] ^= 1 << places.randrange(8)
        path.write_bytes(content)
        yield


def test_every_flipped_bit_of_a_table_is_found(tmp_path):
    table = tmp_path / "scores/a.parquet"
    write_table(pl.select(id=pl.int_range(500), percentile=pl.int_range(1, 501) / 500), table)
    write_record(table, {"outputs": {"scores/a.parquet": DigestCache(tmp_path).state(table)}})
    assert "500 rows" in describe(table, None, 1)
    for _ in with_a_flipped_bit(table, 120):
        with pytest.raises(InputError, match=r"a\.parquet is damaged"):
            describe(table, None, 1)
        with pytest.raises(InputError, match=r"a\.parquet is damaged"):
            PacedBatches(table, batch_size=1, steps=1, curriculum_steps=1)


def test_a_job_finds_damage_that_changed_no_time(tmp_path, monkeypatch):
    monkeypatch.setattr(provenance, "_identity", lambda _: "as it was ")
    cache, file = DigestCache(tmp_path / "cache"), tmp_path / "a.parquet"
    file.write_text("whole")
    cache.state(file)
    file.write_text("whale")
    with pytest.raises(InputError, match=r"a\.parquet is damaged"):
        cache.state(file, reread=True)


def test_a_flipped_bit_never_changes_a_checkpoint_unseen(tmp_path):
    model, whole, refused = Path(shutil.copy(MODEL, tmp_path)), Checkpoint.load(MODEL), 0
    for _ in with_a_flipped_bit(model, 120):
        try:
            found = Checkpoint.load(model)
        except InputError as error:
            refused += "model.pt is damaged" in str(error)
        else:  # the bit was of padding
            torch.testing.assert_close(found.weights, whole.weights, rtol=0, atol=0)
            assert (found.settings, found.subword_model) == (whole.settings, whole.subword_model)
    assert refused > 110


@pytest.mark.parametrize(
    "change, message",
    [
        ({"signature": "tok:char"}, "differ in their BLEU signature"),
        ({"settings": {"width": 64}}, "differ in their settings"),
        ({"beam": 1}, "differ in their beam"),
        ({"tested_on": {"subwords": "x"}}, "differ in their subwords"),
        ({"tested_on": {"train": "x"}}, "differ in their training pairs"),
        ({"tested_on": {"held_out": "x"}}, "differ in their dev and test sets"),
        ({"data": "x"}, "trained on other data"),
    ],
)
def test_runs_that_differ_are_not_compared(change, message):
    tested_on = dict.fromkeys(["shards", "subwords", "train", "held_out"], "a")
    record = {
        "folder": "f",
        "data": "a",
        "settings": {},
        "beam": 5,
        "signature": "tok:13a",
        "tested_on": tested_on,
    }
    other = record | change | {"tested_on": tested_on | change.get("tested_on", {})}
    check_comparable([SimpleNamespace(record=record)] * 2)
    with pytest.raises(InputError, match=message):
        check_comparable([SimpleNamespace(record=each) for each in (record, other)])
