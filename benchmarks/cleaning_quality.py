"""What default cleaning drops from clean corpora, from injected noise, and from a real web crawl."""

import argparse
import contextlib
import io
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.common import Languages, clean_corpora, read_pairs, whole_corpus
from gradatim.scoring.corpus.prepare import prepare_corpus
from gradatim.scoring.corpus.settings import CorpusData

NOISE_SHARE = 0.05  # for each kind
LARGE_CORPORA = {"KFTT": ("ja", "en"), "TED": ("zh", "en")}


def rejected(pairs: pl.DataFrame, languages: Languages) -> pl.DataFrame:
    """The rows that default cleaning rejects, duplicates aside."""
    with tempfile.TemporaryDirectory() as name, contextlib.redirect_stderr(io.StringIO()):
        folder = Path(name)
        corpus = whole_corpus(pairs, folder, languages)
        prepare_corpus(
            CorpusData.model_validate(corpus),
            {file: folder / file for file in corpus["train"].values()},
            folder,
        )
        return pl.read_parquet(folder / "rejected.parquet").filter(pl.col("reason") != "duplicate")


def with_noise(pairs: pl.DataFrame, foreign: pl.Series) -> pl.DataFrame:
    """Spoils the targets of a random few pairs, and says how in `noise`."""
    words = pl.col("target").str.split(" ")
    # Each foreign sentence is as long as the target it replaces, so that length gives nothing away.
    foreign = foreign.gather(foreign.str.len_chars().arg_sort())
    like_length = foreign.str.len_chars().search_sorted(pairs["target"].str.len_chars())
    spoiled = {
        "wrong language": pl.lit(foreign.gather(like_length.clip(upper_bound=len(foreign) - 1))),
        "copy": pl.col("source"),
        "cut to a half": words.list.head((words.list.len() // 2).clip(lower_bound=1)).list.join(
            " "
        ),
        "cut to a quarter": words.list.head((words.list.len() // 4).clip(lower_bound=1)).list.join(
            " "
        ),
    }
    draws = pl.Series(np.random.default_rng(1).random(len(pairs)) // NOISE_SHARE)
    return pairs.with_columns(
        target=pl.coalesce(
            *(pl.when(draws == n).then(text) for n, text in enumerate(spoiled.values())), "target"
        ),
        noise=pl.coalesce(pl.when(draws == n).then(pl.lit(kind)) for n, kind in enumerate(spoiled)),
    )


def summary(pairs: pl.DataFrame, languages: Languages) -> str:
    dropped = rejected(pairs, languages)
    reasons = ", ".join(
        f"{count} {reason}" for reason, count in dropped["reason"].value_counts(sort=True).rows()
    )
    return f"{len(dropped) / len(pairs):.3%} of {len(pairs):,} dropped ({reasons})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data", type=Path, help="the folder that holds mirror/, samples/ and corpora/"
    )
    data = parser.parse_args().data.absolute()
    corpora = clean_corpora(data)
    for name, (languages, pairs) in corpora.items():
        print(f"{name}: {summary(pairs, languages)}")
        foreign = corpora["TED fr-en" if "de" in languages else "newstest de-en"][1]["source"]
        noisy = with_noise(pairs, foreign)
        caught = pl.int_range(pl.len()).is_in(rejected(noisy, languages)["id"].implode())
        recall = (
            noisy.with_columns(caught=caught).drop_nulls().group_by("noise").agg(pl.mean("caught"))
        )
        print(
            "  recall:",
            ", ".join(f"{kind} {share:.1%}" for kind, share in recall.sort("noise").rows()),
        )
    for name, languages in LARGE_CORPORA.items():
        pairs = read_pairs(data, languages, file=f"corpora/{name.lower()}/train.tsv.xz")
        print(f"{name} {'-'.join(languages)}: {summary(pairs, languages)}")
    crawl = read_pairs(
        data / "samples/wmt-noisy", ("en", "de"), en="train.10k.en", de="train.10k.de"
    )
    print(f"web crawl: {summary(crawl, ('en', 'de'))}")


if __name__ == "__main__":
    main()
