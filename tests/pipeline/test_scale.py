"""Shard jobs, exports, a user's subwords and faults, through the commands that users type."""

import io
import json
import os
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
import sentencepiece

GRADATIM = Path(sys.executable).with_name("gradatim")


@pytest.fixture
def configure(folder, demo_pairs):
    (folder.path / "a.tsv").write_text("fr\ten\n" + "".join(f"{a}\t{b}\n" for a, b in demo_pairs))
    corpus = {"languages": ["fr", "en"], "train": "a.tsv", "split": {"dev": 30, "test": 30}}
    return lambda **settings: folder.configure(corpora={"mine": corpus}, **settings)


def test_a_failed_shard_alone_is_redone_and_exports_follow(folder, configure):
    configure(scorers={"fanned": {"kind": "rarity", "shards": 3}}, export={"epochs": 1.5})
    data, target = folder.path / "data/mine", "data/mine/raw_scores/fanned.parquet"
    (folder.path / "sitecustomize.py").write_text(
        "import os, sys\nif 'gradatim.workflow.jobs' in sys.orig_argv:\n"
        '    if \'"number": "1"\' in open(sys.orig_argv[-1]).read(): os.kill(os.getpid(), 9)\n'
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(folder.path))
        folder.run("--keep-going", target, succeeds=False)
    assert folder.planned(target) == {"score_shard": 1, "score_rarity": 1}

    exports = ["aligned/fanned", "paced/fanned_sqrt.tsv", "opustrainer/fanned_linear"]
    folder.run(*(f"data/mine/{name}" for name in [*exports, "raw_scores/rarity.parquet"]))
    fanned, plain = (
        pl.read_parquet(path, glob=False) for path in sorted(data.glob("raw_scores/*.parquet"))
    )
    assert fanned.equals(plain)
    assert folder.planned(target) == {}
    assert sorted(
        path.name
        for path in (data / "raw_scores").rglob("*")
        if path.is_file() and path.suffix != ".record"
    ) == [
        "fanned.parquet",
        "rarity.parquet",
    ]
    inputs, scores = (
        path.read_text().splitlines()
        for path in (folder.path / "a.tsv", data / "aligned/fanned/1-a.tsv.tsv")
    )
    rows = [(score.split("\t"), pair) for score, pair in zip(scores, inputs, strict=True)]
    by_rank = sorted((float(score[1]), pair) for score, pair in rows if score[2] == "train")
    assert [pair for _, pair in by_rank] == (data / "sorted/fanned.tsv").read_text().splitlines()
    streamed = folder.call("stream", "data/mine/sorted/fanned.tsv", "--epochs", "1.5")
    assert streamed == (data / "paced/fanned_sqrt.tsv").read_text()
    assert "follows a model" in folder.run("data/mine/paced/fanned_norm.tsv", succeeds=False)


def own_model(path, sentences, **options):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(sentences), model_writer=model, minloglevel=2, **options
    )
    path.write_bytes(model.getvalue())
    return sentencepiece.SentencePieceProcessor(str(path))


def test_a_users_subwords_keep_their_ids_and_train(folder, configure, demo_pairs):
    # As Marian makes them: no padding or start symbol, and the end symbol first.
    marian = {"eos_id": 0, "unk_id": 1, "bos_id": -1, "character_coverage": 1.0}
    texts = [text for pair in demo_pairs for text in pair]
    own = own_model(
        folder.path / "my.spm", texts, vocab_size=400, split_by_whitespace=False, **marian
    )
    configure(subwords={"model": "my.spm"}, seeds=[1], train={"preset": "micro", "evaluations": 1})
    folder.run("reports/mine_baseline.json")
    data = folder.path / "data/mine"
    pairs = pl.read_parquet(data / "train.parquet", glob=False).join(
        pl.read_parquet(data / "shards/random/00000.parquet", glob=False), on="id"
    )
    assert pairs["target_ids"].to_list() == own.encode(pairs["target"].to_list())
    report = json.loads((folder.path / "reports/mine_baseline.json").read_text())
    assert report["runs"][0]["test_bleu"] > 18

    shard = data / "shards/random/00000.parquet"
    os.truncate(shard, 1000)
    said = folder.run("reports/mine_baseline.json")
    assert "00000.parquet has been changed or damaged" in said and "updates on" not in said
    assert len(pl.read_parquet(shard, glob=False)) == len(pairs)


def test_unfit_subwords_are_refused(folder, configure):
    own_model(folder.path / "ru.spm", ["да нет", "это кот"], vocab_size=12)
    for name, message in {
        "ru.spm": "pieces as unknown",
        "a.tsv": "not a SentencePiece model",
    }.items():
        configure(subwords={"model": name})
        assert message in folder.run("data/mine/subwords.model", succeeds=False)
    configure(subwords={"model": "data/mine/subwords.model"})
    assert "would be overwritten" in folder.run("data/mine/subwords.model", succeeds=False)


def test_writes_that_fail_leave_no_result_and_the_same_command_finishes(folder, configure):
    configure()
    # A limit on file size fails a write part-way, as a full disk does.
    command = ["prlimit", "--fsize=40000", GRADATIM, "run", "-j2", "data/mine/train.parquet"]
    failed = subprocess.run(command, cwd=folder.path, capture_output=True, text=True)
    assert "could not be written: File too large" in failed.stderr
    assert failed.returncode and "Traceback" not in failed.stderr
    assert [path.name for path in (folder.path / "data/mine").iterdir()] == ["logs"]
    folder.run("data/mine/train.parquet")
    assert len(pl.read_parquet(folder.path / "data/mine/train.parquet", glob=False)) > 2000


def test_jobs_ask_for_more_on_a_larger_corpus(folder, configure):
    configure(train={"device": "cuda", "processes": 2})
    (folder.path / "data/mine").mkdir(parents=True)

    def asked(pairs):
        (folder.path / "data/mine/summary.json").write_text(
            json.dumps({"format": 1, "read": pairs})
        )
        plan = folder.run("-n", "--verbose", "--", "reports/mine_rarity_sqrt.html")
        found = {}
        for job in plan.split("\nrule ")[1:]:
            line = job.partition("resources: ")[2].partition("\n")[0]
            found[job.partition(":")[0]] = dict(each.split("=") for each in line.split(", "))
            found[job.partition(":")[0]]["priority"] = job.partition("priority: ")[2][:1]
        return found

    small, large = asked(1000), asked(45_000_000)
    assert all({"mem_mb", "runtime"} <= set(job) for job in small.values()) and len(small) > 8
    before_any_run = ("score_rarity", "rank", "shards")
    assert all(
        small[rule]["priority"] > small["train_baseline"]["priority"] for rule in before_any_run
    )
    assert int(large["rank"]["mem_mb"]) > 2 * int(small["rank"]["mem_mb"])
    assert (small["train_baseline"]["gpu"], small["score_rarity"]["gpu"]) == ("2", "0")
