"""Times `norm` against fastText, which gets the same words, settings and epochs, and both cores."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import spearmanr

from benchmarks.common import (
    CORPORA,
    GRADATIM,
    configure,
    named_corpus,
    timed,
    whole_corpus,
    write_aligned,
)
from gradatim.scoring.scorers.norm.scoring import epochs_for
from gradatim.scoring.storage.tables import read_table
from gradatim.scoring.text.words import words

PEER = """
import sys, fasttext, numpy
model = fasttext.train_unsupervised("corpus.s", epoch={epochs}, bucket=200_000, thread=2)
norms = {{word: numpy.linalg.norm(model[word]) for word in model.words}}
largest = max(norms.values())
with open("corpus.s", encoding="utf-8") as lines:
    numpy.save("sums", [sum(norms.get(word, largest) for word in line.split()) for line in lines])
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds mirror/ and corpora/")
    parser.add_argument("python", type=Path, help="of an environment with fasttext")
    parser.add_argument("--corpora", nargs="+", choices=CORPORA, default=list(CORPORA))
    arguments = parser.parse_args()
    for name in arguments.corpora:
        languages, pairs = named_corpus(arguments.data, name)
        with tempfile.TemporaryDirectory() as place:
            folder = Path(place)
            configure(folder, corpora={"a": whole_corpus(pairs, folder, languages)})
            tables = "data/a/train.parquet", "data/a/raw_scores/norm.parquet"
            _, (ours, _) = (timed(folder, GRADATIM, "run", "-j8", table) for table in tables)
            train, scores = (read_table(folder / table) for table in tables)
            lists = train.select(words(pl.col("source", "target")))
            write_aligned(lists.select(pl.all().list.join(" ")), folder, ("s", "t"))
            epochs = epochs_for(int(lists["source"].list.len().sum()))
            script = PEER.format(epochs=epochs)
            peer, _ = timed(folder, arguments.python.absolute(), "-c", script)
            sums = scores["difficulty"].to_numpy(), np.load(folder / "sums.npy")
            lengths = lists["source"].list.len().to_numpy()
            summed, by_word = (spearmanr(*(each / by for each in sums))[0] for by in (1, lengths))
            print(
                f"{name}, {epochs} epochs: norm {ours:.1f} s; fastText {peer:.1f} s, "
                f"{peer / ours:.2f}x; Spearman {summed:.3f} of sums, {by_word:.3f} of means"
            )


if __name__ == "__main__":
    main()
