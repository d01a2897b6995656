"""Whatever happens to a run on its way, it ends where an undisturbed one does."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace
from types import SimpleNamespace

import polars as pl
import psutil
import pytest
import torch
from torch.distributed import TCPStore

from gradatim.scoring.curriculum.pacing import Pacing
from gradatim.scoring.errors import InputError
from gradatim.scoring.storage.files import read_json
from gradatim.train.engine import resume
from gradatim.train.engine.checkpoints import Checkpoint
from gradatim.train.engine.loop import Trainer
from gradatim.train.engine.resume import ResumeFile
from gradatim.train.engine.run import train_run

PACING = Pacing(initial=0.01, follows="norm")


@pytest.fixture
def settings(brief):
    return replace(brief, steps=45, width=32, dropout=0.1, average=0.9, negatives=50, evaluations=3)


@pytest.fixture
def updates(monkeypatch):
    """The steps taken, in order. Those in `stops` are interrupted once."""

    class Log(list):
        stops = ()

    log, update = Log(), Trainer.update
    monkeypatch.setattr(ResumeFile, "is_affordable", lambda _: True)

    def logged(trainer):
        if trainer.step in log.stops:
            log.stops = [step for step in log.stops if step != trainer.step]
            raise KeyboardInterrupt
        log.append(trainer.step)
        update(trainer)

    monkeypatch.setattr(Trainer, "update", logged)
    return log


def assert_same_run(first, second, **tolerance):
    weights = [Checkpoint.load(folder / "model.pt").weights for folder in (first, second)]
    torch.testing.assert_close(*weights, **{"rtol": 0, "atol": 0, **tolerance})
    served = [pl.read_parquet(folder / "served.parquet") for folder in (first, second)]
    assert served[0].equals(served[1])
    losses = [
        [p["loss"] for p in read_json(folder / "run.json")["curve"]] for folder in (first, second)
    ]
    assert losses[0] == pytest.approx(losses[1], abs=tolerance.get("atol", 0))


@pytest.mark.parametrize("options", [{}, {"architecture": "bilstm", "optimiser": "amsgrad"}])
def test_an_interrupted_run_ends_as_an_unbroken_one(shards, tmp_path, settings, updates, options):
    settings = replace(settings, **options)
    updates.stops = [7, 15, 44]
    for _ in range(3):
        with pytest.raises(KeyboardInterrupt):
            train_run(shards, tmp_path / "broken", settings, PACING, seed=1)
    for _ in range(2):  # the second, as after a kill between its end and Snakemake's noting it
        (tmp_path / "broken/model.pt").unlink(missing_ok=True)
        train_run(shards, tmp_path / "broken", settings, PACING, seed=1)
    assert updates == [*range(7), *range(6, 45)]
    train_run(shards, tmp_path / "whole", settings, PACING, seed=1)
    assert_same_run(tmp_path / "broken", tmp_path / "whole")


def test_nothing_else_resumes_a_run(shards, make_shards, tmp_path, brief, updates, capsys):
    train_run(shards, tmp_path, brief, Pacing(), 1)
    (state,) = tmp_path.glob("resume/*.pt")
    state.write_bytes(state.read_bytes()[:5000])
    for arguments in (
        (shards, tmp_path, brief, Pacing(), 1),
        (shards, tmp_path, replace(brief, momentum=0.8), Pacing(), 1),
        (shards, tmp_path, brief, Pacing(2, 0.5, 3), 1),
        (shards, tmp_path, brief, Pacing(), 2),
        (make_shards(joint=False), tmp_path, brief, Pacing(), 1),
    ):
        train_run(*arguments)
    assert updates == [*range(6)] * 6
    assert capsys.readouterr().err.count("Training starts over") == 1


def test_saving_a_large_state_takes_under_two_percent_of_a_run(
    shards, tmp_path, brief, monkeypatch
):
    """On a made-up clock, by which an update takes a second and so does a save."""
    clock, update = {"updates": 0, "saves": 0}, Trainer.update

    def tick(name):
        clock[name] += 1

    monkeypatch.setattr(resume, "time", SimpleNamespace(monotonic=lambda: sum(clock.values())))
    monkeypatch.setattr(resume, "save_tensors", lambda *_: tick("saves"))
    monkeypatch.setattr(Trainer, "update", lambda trainer: (update(trainer), tick("updates")))
    train_run(shards, tmp_path, replace(brief, width=8, steps=400, batch_tokens=20), Pacing(), 1)
    assert 3 < clock["saves"] < 0.02 * 400


@pytest.fixture
def smooth(brief):
    """Muon, or a small epsilon, would magnify the rounding of sums taken in another order."""
    return replace(
        brief, optimiser="adam", learning_rate=0.01, adam_epsilon=1e-3, clip=1, negatives=50
    )


def test_two_processes_equal_one(shards, tmp_path, smooth):
    train_run(shards, tmp_path / "one", smooth, Pacing(2, 0.1, 4), seed=1)
    train_run(shards, tmp_path / "two", replace(smooth, processes=2), Pacing(2, 0.1, 4), seed=1)
    assert_same_run(tmp_path / "one", tmp_path / "two", atol=1e-4)


def test_processes_share_the_jobs_threads_and_listen_on_loopback_alone(shards, tmp_path):
    settings = json.dumps({"processes": 2, "width": 8, "steps": 40, "evaluations": 1})
    command = [sys.executable, "-m", "gradatim.train", shards, tmp_path, "--train", settings]
    as_snakemake_does = {**os.environ, "OMP_NUM_THREADS": "2", "MKL_NUM_THREADS": "2"}
    addresses = set()
    with psutil.Popen(command, env=as_snakemake_does) as job:
        while job.poll() is None:
            with suppress(psutil.Error):
                for process in (job, *job.children()):
                    addresses |= {each.laddr.ip for each in process.net_connections()}
            time.sleep(0.05)
    assert addresses == {"127.0.0.1"}
    assert json.loads((tmp_path / "run.json").read_text())["threads"] == 2


def test_a_users_own_torchrun_equals_one_process(shards, tmp_path, smooth):
    """Started with torchrun's variables, since torchrun itself would listen on every interface."""
    train_run(shards, tmp_path / "one", smooth, Pacing(), seed=1)
    listener = socket.create_server(("127.0.0.1", 0))
    port = listener.getsockname()[1]
    store = TCPStore("127.0.0.1", port, is_master=True, master_listen_fd=listener.detach())
    shared = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(store.port), "WORLD_SIZE": "2"}
    shared |= {"TORCHELASTIC_RUN_ID": "1", "TORCHELASTIC_USE_AGENT_STORE": "True"}
    shared |= {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
    command = [sys.executable, "-m", "gradatim.train", shards, tmp_path / "two"]
    command += ["--train", json.dumps(vars(smooth))]
    jobs = [subprocess.Popen(command, env={**os.environ, **shared, "RANK": rank}) for rank in "01"]
    assert [job.wait() for job in jobs] == [0, 0]
    assert_same_run(tmp_path / "one", tmp_path / "two", atol=1e-4)


def test_accumulation_equals_a_larger_batch(shards, tmp_path, smooth):
    train_run(shards, tmp_path / "whole", smooth, Pacing(), seed=1)
    train_run(
        shards, tmp_path / "parts", replace(smooth, batch_tokens=50, accumulation=4), Pacing(), 1
    )
    assert_same_run(tmp_path / "whole", tmp_path / "parts", atol=1e-4)


def test_a_batch_that_does_not_fit_is_split(shards, tmp_path, smooth, monkeypatch):
    train_run(shards, tmp_path / "roomy", smooth, Pacing(), seed=1)
    gradients, most_pairs = Trainer._gradients, 9

    def cramped(trainer, rows, *others):
        loss = gradients(trainer, rows, *others)  # so that there are gradients to be thrown away
        if len(rows) > most_pairs:
            raise torch.OutOfMemoryError
        return loss

    monkeypatch.setattr(Trainer, "_gradients", cramped)
    train_run(shards, tmp_path / "cramped", smooth, Pacing(), seed=1)
    assert_same_run(tmp_path / "roomy", tmp_path / "cramped", atol=1e-4)
    most_pairs = 0
    with pytest.raises(InputError, match="one pair does not fit"):
        train_run(shards, tmp_path / "hopeless", smooth, Pacing(), seed=1)
