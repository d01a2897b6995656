"""Time and memory of each stage on large corpora, and what the trainer then waits for.

python -m benchmarks.scale DATA --pairs 1000 20000 1000000 4500000 45000000
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.common import GRADATIM, TATOEBA, configure, joined, read_pairs, timed
from gradatim.scoring.exports.sorted_text import write_tsv
from gradatim.scoring.storage.blocks import map_in_threads
from gradatim.scoring.storage.files import SIDES, read_json
from gradatim.workflow.jobs.binding import KEEP_MEMORY

BLOCK_PAIRS = 250_000
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
TO_SHARDS = {
    "rarity": "raw_scores/rarity.parquet",
    "rank": "scores/rarity.parquet",
    "subwords": "subwords.model",
    "encode": "pieces.parquet",
    "shards": "shards/rarity",
}
OTHERS = {
    "kenlm": "raw_scores/kenlm.parquet",
    "lexical": "raw_scores/lexical.parquet",
    "norm": "raw_scores/norm.parquet",
    "length": "raw_scores/length.parquet",
    "random": "raw_scores/random.parquet",
    "mix": "raw_scores/blend.parquet",
    "table": "difficulty.parquet",
    "near": "near_duplicates.parquet",
    "page": "../../reports/big.html",
    "aligned": "aligned/rarity",
    "sorted": "sorted/rarity.tsv",
    "paced": "paced/rarity_sqrt.tsv",
    "opustrainer": "opustrainer/rarity_sqrt",
}
# Each follows the stage that builds its file.
COMMANDS = {
    "table": ["show", "data/big/difficulty.parquet"],
    "sorted": ["stream", "data/big/sorted/rarity.tsv", "--epochs", "1"],
}
TRAINED_STEPS = 150


def names(random: np.random.Generator, count: int) -> pl.Series:
    """Invented words with Zipf's frequencies, so that the vocabulary grows as a real corpus's does."""
    numbers, base = np.exp(random.uniform(0, np.log(1e9), count)).astype(np.int64), len(SYLLABLES)
    digits = (pl.Series(SYLLABLES).gather(numbers // base**place % base) for place in range(5))
    return pl.select(pl.concat_str(digits).str.to_titlecase()).to_series()


def write_corpus(data: Path, pairs: int, folder: Path, scrambled: bool, fewest: int) -> None:
    tatoeba = read_pairs(data, ("fr", "en"), file=TATOEBA)

    def block(start: int) -> pl.DataFrame:
        random, count = np.random.default_rng([1, start]), min(BLOCK_PAIRS, pairs - start)
        texts = pl.col(SIDES) + " " + names(random, count)
        if scrambled:
            words = texts.str.split(" ").list.sample(fraction=1, shuffle=True)
            texts = words.list.join(" ")
        return joined(tatoeba, count, random, fewest).select(texts)

    with (folder / "corpus.fr").open("wb") as source, (folder / "corpus.en").open("wb") as target:
        for some in map_in_threads(block, range(0, pairs, BLOCK_PAIRS)):
            write_tsv(some.select("source"), source)
            write_tsv(some.select("target"), target)


def time_trainer(shards: Path, run: Path) -> None:
    for path in (shards / "mapped").iterdir():  # as if the shards had just been copied in
        with path.open("rb") as stream:
            os.posix_fadvise(stream.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    settings = json.dumps({"steps": TRAINED_STEPS, "evaluations": 1, "max_output": 5})
    pacing = json.dumps({"power": 2, "initial": 0.01})
    command = [
        sys.executable,
        "-m",
        "gradatim.train",
        shards,
        run,
        "--train",
        settings,
        "--pacing",
        pacing,
    ]
    started, first, private = time.perf_counter(), 0.0, 0
    with subprocess.Popen(["env", *KEEP_MEMORY, *map(str, command)], stderr=subprocess.PIPE) as job:
        assert job.stderr is not None
        for line in job.stderr:
            if b"updates on" in line:
                first = time.perf_counter() - started
            elif b"ETA" in line:
                status = Path(f"/proc/{job.pid}/status").read_text()
                private = int(status.partition("RssAnon:")[2].split()[0])
    record = read_json(run / "run.json")
    print(
        f"trainer: training starts after {first:.1f} s; {private / 2**20:.1f} GB of its own; data takes "
        f"{record['data_seconds'] / record['train_seconds']:.1%} of {record['train_seconds']:.0f} s"
    )


def measure(arguments: argparse.Namespace, pairs: int, folder: Path) -> None:
    write_corpus(arguments.data, pairs, folder, arguments.scrambled, arguments.fewest)
    entry, corpus = {"fr": "corpus.fr", "en": "corpus.en"}, folder / "data" / "big"
    configure(
        folder,
        corpora={"big": {"languages": ["fr", "en"], "train": entry}},
        scorers={"blend": {"kind": "mix", "weights": {"rarity": 1, "rarity-reversed": 2}}},
    )
    size = sum((folder / name).stat().st_size for name in entry.values())
    print(f"\n{pairs:,} pairs, {size / 1e6:,.0f} MB")

    def shown(name: str, *command: str | Path) -> float:
        seconds, gigabytes = timed(folder, *command)
        print(f"{name:12} {seconds:7.1f} s {gigabytes:5.1f} GB", flush=True)
        return seconds

    def run(name: str, *words: str) -> float:
        return shown(name, GRADATIM, "run", "-j8", *words)

    if pairs <= 10_000:
        run("dry run", "-n", "reports/big_rarity_sqrt.html")
        run("whole table", "data/big/difficulty.parquet")
        return
    seconds = run("prepare", "data/big/train.parquet")
    for name, path in TO_SHARDS.items():
        seconds += run(name, f"data/big/{path}") if name in arguments.stages else 0
    print(f"in all {seconds:.0f} s")
    if "shards" in arguments.stages:
        run("no work", "data/big/shards/rarity")
    if "trainer" in arguments.stages:
        time_trainer(corpus / "shards" / "rarity", folder / "run")
    # Large results go once they are measured, to spare the disk.
    shutil.rmtree(corpus / "shards", ignore_errors=True)
    (corpus / "pieces.parquet").unlink(missing_ok=True)
    for name, path in OTHERS.items():
        if name in arguments.stages:
            run(name, os.path.normpath(f"data/big/{path}"))
            if words := COMMANDS.get(name):
                shown(
                    words[0], "bash", "-o", "pipefail", "-c", '"$@" | wc -c', "sh", GRADATIM, *words
                )
            if name in ("table", "paced"):
                (corpus / path).unlink()
    if "filter" in arguments.stages:
        shutil.rmtree(corpus / "sorted", ignore_errors=True)
        shutil.rmtree(corpus / "opustrainer", ignore_errors=True)
        options = ["--languages", *entry, "--scorer", "length", "--keep", "70", "-o", "kept"]
        shown("filter", GRADATIM, "filter", *entry.values(), *options)


def main() -> None:
    stages = [*TO_SHARDS, "trainer", *OTHERS, "filter"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of real corpora")
    parser.add_argument(
        "--pairs", type=int, nargs="+", default=[1000, 20_000, 1_000_000, 4_500_000]
    )
    parser.add_argument("--stages", nargs="+", choices=stages, default=stages)
    parser.add_argument(
        "--scrambled", action="store_true", help="shuffle each sentence's words, so n-grams are new"
    )
    parser.add_argument("--fewest", type=int, default=3, help="Tatoeba pairs joined in a pair")
    parser.add_argument("--keep", action="store_true", help="leave the working folders")
    arguments = parser.parse_args()
    for pairs in arguments.pairs:
        folder = Path(tempfile.mkdtemp(prefix=f"gradatim-{pairs}-"))
        try:
            measure(arguments, pairs, folder)
        finally:
            if not arguments.keep:
                shutil.rmtree(folder)


if __name__ == "__main__":
    main()
