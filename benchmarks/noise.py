"""How well and how fast a scorer finds the noise that default cleaning lets through, beside eflomal."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.common import (
    GRADATIM,
    area_under_curve,
    clean_corpora,
    configure,
    joined_pairs,
    timed,
    whole_corpus,
    write_aligned,
)
from gradatim.scoring.corpus.noise import NOISE_ORIGIN
from gradatim.scoring.storage.files import SIDES
from gradatim.scoring.storage.tables import read_table
from gradatim.scoring.text.words import words


def separation(origins: pl.Series, difficulty: pl.Series) -> str:
    """The area under the ROC curve: the chance that a spoiled pair ranks above a true one."""
    is_true, areas = ~origins.str.starts_with(NOISE_ORIGIN), []
    kinds = {kind: origins == kind for kind in origins.filter(~is_true).unique().sort()}
    for name, is_spoiled in {"all": ~is_true, **kinds}.items():
        area = area_under_curve(difficulty.filter(is_spoiled), difficulty.filter(is_true))
        areas.append(f"{name.removeprefix(NOISE_ORIGIN)} {area:.3f}")
    return ", ".join(areas)


def eflomal_scores(eflomal: Path, train: pl.DataFrame, folder: Path) -> tuple[pl.Series, float]:
    """The worse direction's score, and the seconds. It is handed its words."""
    spaced = train.select(words(pl.col(side)).list.join(" ") for side in SIDES)
    source, target = write_aligned(spaced, folder, ("s", "t")).values()
    files = "-s", source, "-t", target, "-F", "forward", "-R", "reverse"
    seconds, _ = timed(folder, eflomal.absolute(), *files, "--source-prefix=5", "--target-prefix=5")
    directions = [np.loadtxt(folder / name) for name in ("forward", "reverse")]
    return pl.Series(np.maximum(*directions)), seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds mirror/ and samples/")
    parser.add_argument("--eflomal", type=Path, help="the path of eflomal-align")
    parser.add_argument("--joined", type=int, help="in place of the real corpora, this many pairs")
    parser.add_argument("--scorer", default="lexical")
    parser.add_argument("--only", default="", help="a part of the corpus's name")
    arguments = parser.parse_args()
    data = arguments.data.absolute()
    corpora = {name: each for name, each in clean_corpora(data).items() if arguments.only in name}
    if arguments.joined:
        corpora = {"Joined": (("fr", "en"), joined_pairs(data, arguments.joined))}
    for name, (languages, pairs) in corpora.items():
        with tempfile.TemporaryDirectory() as place:
            folder = Path(place)
            corpus = {**whole_corpus(pairs, folder, languages), "noise": {"share": 0.3}}
            configure(folder, corpora={"noisy": corpus})
            tables = "data/noisy/train.parquet", f"data/noisy/raw_scores/{arguments.scorer}.parquet"
            _, (seconds, gigabytes) = (timed(folder, GRADATIM, "run", "-j8", t) for t in tables)
            train, scores = (read_table(folder / table) for table in tables)
            print(f"{name}, {len(train):,} pairs")
            found = separation(train["origin"], scores["difficulty"])
            print(f"  {arguments.scorer}: {seconds:.1f} s, {gigabytes:.1f} GB; {found}")
            if arguments.eflomal:
                theirs, seconds = eflomal_scores(arguments.eflomal, train, folder)
                print(f"  eflomal: {seconds:.1f} s; {separation(train['origin'], theirs)}")


if __name__ == "__main__":
    main()
