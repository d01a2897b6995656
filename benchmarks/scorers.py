"""Times the length and rarity jobs, then the kenlm job against lmplz plus the kenlm module."""

import argparse
import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.common import CORPORA, GRADATIM, configure, named_corpus, timed, whole_corpus
from gradatim.scoring.storage.hashing import text_hashes
from gradatim.scoring.storage.tables import read_table
from gradatim.scoring.text.words import words

QUERY = """
import sys, kenlm
model = kenlm.Model("model.arpa")
with open("held.txt", "rb") as lines, open("scores.txt", "w") as scores:
    scores.writelines(f"{model.score(line)}\\n" for line in lines)
"""


def peer_fold(lmplz: Path, folder: Path) -> None:
    options = "-o", "4", "-S", "2G", "-T", ".", "--text", "rest.txt", "--arpa", "model.arpa"
    timed(folder, lmplz, *options, flush=False)
    timed(folder, sys.executable, "-c", QUERY, flush=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds mirror/ and corpora/")
    parser.add_argument("lmplz", type=Path)
    parser.add_argument("--corpus", choices=["joined", *CORPORA], default="joined")
    parser.add_argument("--folds", type=int, nargs="+", default=[5, 2])
    parser.add_argument("--cheap", nargs="*", default=["length", "rarity"], help="timed first")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        languages, pairs = named_corpus(arguments.data, arguments.corpus)
        corpus = {**whole_corpus(pairs, folder, languages), "clean": False}
        scorers = {f"folds-{folds}": {"kind": "kenlm", "folds": folds} for folds in arguments.folds}
        configure(folder, corpora={"big": corpus}, scorers=scorers)
        timed(folder, GRADATIM, "run", "-j8", "data/big/train.parquet")
        for scorer in arguments.cheap:
            seconds, gigabytes = timed(
                folder, GRADATIM, "run", "-j8", f"data/big/raw_scores/{scorer}.parquet"
            )
            rate = 2 * len(pairs) / seconds  # both sides are scored
            print(f"{scorer}: {seconds:.1f} s, {gigabytes:.1f} GB, {rate:,.0f} sentences/s")

        # The peer is handed its words and folds; gradatim's time includes making them.
        spaced = read_table(folder / "data/big/train.parquet").select(
            words(pl.col("source")).list.join(" ")
        )
        hashes = text_hashes(spaced.to_series(), "n-gram folds", 1)

        for folds in arguments.folds:
            target = f"data/big/raw_scores/folds-{folds}.parquet"
            ours, gigabytes = timed(folder, GRADATIM, "run", "-j8", target)
            places = [folder / f"peer-{folds}-{fold}" for fold in range(folds)]
            for fold, place in enumerate(places):
                place.mkdir()
                for file, rows in {
                    "held.txt": hashes % folds == fold,
                    "rest.txt": hashes % folds != fold,
                }.items():
                    spaced.filter(rows).write_csv(
                        place / file, include_header=False, quote_style="never"
                    )
            os.sync()
            started = time.perf_counter()
            with ThreadPoolExecutor(2) as pool:
                list(pool.map(peer_fold, [arguments.lmplz.absolute()] * folds, places))
            peer = time.perf_counter() - started

            log10 = read_table(folder / target)["difficulty"].to_numpy() / -np.log(10)
            gap = max(
                np.abs(np.loadtxt(place / "scores.txt") - log10[hashes % folds == fold]).max()
                for fold, place in enumerate(places)
            )
            print(
                f"{folds} folds: gradatim {ours:.1f} s, {gigabytes:.1f} GB; "
                f"peer {peer:.1f} s, {peer / ours:.2f}x; largest gap {gap:.4f} log10"
            )


if __name__ == "__main__":
    main()
