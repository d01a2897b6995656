"""Training through the workflow: kills, GPUs, presets and back-translation."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import polars as pl
import psutil
import pytest

from gradatim.scoring.curriculum.pacing import Pacing
from gradatim.scoring.curriculum.vocabulary import BOS
from gradatim.scoring.errors import InputError
from gradatim.train.engine.run import train_run
from gradatim.train.settings import TrainSettings
from gradatim.workflow.jobs.plan import Plan
from gradatim.workflow.settings.config import load_settings

TRAIN = {"preset": "micro", "steps": 120, "batch_tokens": 300, "evaluations": 2}


@pytest.fixture
def corpus(aligned, demo_pairs):
    short = [pair for pair in demo_pairs if len(pair[1].split()) <= 8]
    return {"languages": ["fr", "en"], "train": [aligned(short)], "split": {"dev": 30, "test": 30}}


def test_after_kill_9_the_same_command_ends_with_the_same_translations(folder, corpus):
    settings = {"corpora": {"mine": corpus}, "train": TRAIN, "seeds": [1], "tensorboard": True}
    folder.configure(**settings)
    recipe = Plan(load_settings(settings)).runs.recipe("mine").name
    target = f"data/mine/runs/{recipe}/baseline/seed-1/test-beam5.txt"
    run = (folder.path / target).parent

    command = [Path(sys.executable).with_name("gradatim"), "run", "-j8", target]
    with subprocess.Popen(command, cwd=folder.path, stderr=subprocess.DEVNULL) as snakemake:
        while not list(folder.path.glob("data/mine/store/*/resume/*.pt")):
            assert snakemake.poll() is None
            time.sleep(0.02)
        jobs = psutil.Process(snakemake.pid).children(recursive=True)
        for job in jobs:
            job.suspend()
        try:
            refusal = folder.run(target, succeeds=False)
        finally:
            snakemake.kill()
            for job in jobs:
                job.resume()
    assert f"another run (process {snakemake.pid})" in refusal and "--unlock" not in refusal
    assert "carrying on from update" in folder.run(target)
    assert not list(folder.path.rglob("resume")) and len(list(run.glob("tensorboard/*"))) == 1

    def outcome():
        curve = json.loads((run / "run.json").read_text())["curve"]
        return (folder.path / target).read_text(), [point["loss"] for point in curve]

    resumed = outcome()
    shutil.rmtree(folder.path / "data/mine/store")
    shutil.rmtree(run)
    assert "carrying on" not in folder.run(target)
    assert outcome() == resumed


def test_back_translated_pairs_join_train_tagged_and_leak_nothing(folder, corpus, demo_pairs):
    corpora = {"real": corpus, "mine": {**corpus, "monolingual": "mono.txt"}}
    folder.configure(corpora=corpora, train=TRAIN, seeds=[1], subwords={"joint": False})
    folder.run("data/real/test.parquet")

    def table(name):
        return pl.read_parquet(folder.path / f"data/{name}.parquet", glob=False)

    fresh = [target for _, target in demo_pairs if len(target.split()) == 9][:40]
    lines = [table("real/test")["target"][0].upper(), "", *fresh, fresh[0]]
    (folder.path / "mono.txt").write_text("\r\n".join(lines), encoding="utf-16")
    folder.run("data/mine/shards/length")

    real, train = table("real/train"), table("mine/train")
    assert table("mine/test").equals(table("real/test")) and train[: len(real)].equals(real)
    assert table("mine-reverse/train")["source"].equals(real["target"])
    added = train[len(real) :]
    assert len(added) > 30 and set(added["origin"]) == {"back-translated: mono.txt"}
    assert added["target"].to_list() == [lines[line - 1] for line in added["line"]]
    rejected = table("mine/rejected").filter(pl.col("origin").str.starts_with("back"))
    assert {1, 2, 43} <= set(rejected["line"]) and len(rejected) + len(added) == len(lines)
    tagged = table("mine/shards/length/00000").filter(pl.col("source_ids").list.first() == BOS)
    assert sorted(tagged["id"]) == added["id"].to_list()


def test_jobs_declare_gpus_and_a_gpu_changes_no_experiment(folder, corpus, tmp_path, monkeypatch):
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 'GPU 0: One'; echo 'GPU 1: Two'\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    folder.configure(corpora={"mine": corpus}, seeds=[1], train={"processes": 2})
    arguments = "-n", "reports/mine_pilot_sqrt.html", "--verbose"
    plan = folder.run(*arguments)
    assert (plan.count("gpu=2"), plan.count("gpu=1"), plan.count("nodes=1")) == (2, 3, 2)
    runs = set(re.findall(r"runs/tiny-\w+", plan))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    plan = folder.run(*arguments)
    assert len(runs) == 1 and runs == set(re.findall(r"runs/\w+-\w+", plan))
    assert "gpu=1" not in plan and "gpu=2" not in plan


def test_shards_of_a_few_pairs_need_no_dev_or_test_set(folder, aligned, demo_pairs):
    corpus = {"languages": ["fr", "en"], "train": [aligned(demo_pairs[:4])], "clean": False}
    splits = {"none": {"dev": 0, "test": 0}, "dev": {"dev": 1, "test": 0}}
    folder.configure(corpora={name: {**corpus, "split": split} for name, split in splits.items()})
    folder.run("data/none/shards/length", "data/dev/shards/length")
    arguments = folder.path / "run", TrainSettings(width=8, steps=1), Pacing(), 1
    train_run(folder.path / "data/dev/shards/length", *arguments)
    assert json.loads((folder.path / "run/run.json").read_text())["curve"][0]["test_bleu"] is None
    with pytest.raises(InputError, match="has no dev set"):
        train_run(folder.path / "data/none/shards/length", *arguments)
