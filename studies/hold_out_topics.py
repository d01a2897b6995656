"""Holds whole articles of two KFTT topics out of its training set, for studies/domain.yaml.

    python studies/hold_out_topics.py FOLDER/kftt/train.tsv.xz kftt-topics

Both topics share what is left, so they have the same training pairs and subwords.
"""

import argparse
import lzma
from pathlib import Path

import polars as pl

from gradatim.scoring.storage.hashing import text_hashes
from gradatim.scoring.text.words import sentence_keys

TOPICS = ("BDS", "RLW")
LANGUAGES = ("ja", "en")
SIZES = {"sample": 1000, "dev": 1000, "test": 2000}  # sentences
# Longer articles stay in train, since a few of them would fill a test set.
LONGEST_ARTICLE = 100


def read_kftt(path: Path) -> pl.DataFrame:
    text = lzma.decompress(path.read_bytes())
    table = pl.read_csv(text, separator="\t", quote_char=None, infer_schema=False)
    return table.drop_nulls().with_columns(topic=pl.col("article").str.head(3))


def held_out(pairs: pl.DataFrame, topic: str, sizes: dict[str, int]) -> dict[str, pl.DataFrame]:
    """Deals a topic's articles, in a seeded order, to each part until it has its size."""
    articles = pairs.filter(topic=topic).group_by("article").len()
    articles = articles.filter(pl.col("len") <= LONGEST_ARTICLE)
    articles = articles.sort(pl.Series(text_hashes(articles["article"], "held-out articles", 1)))
    parts = {}
    for part, size in sizes.items():
        count = articles["len"].cum_sum().search_sorted(size) + 1
        parts[part] = pairs.join(articles[:count], on="article", how="semi", maintain_order="left")
        articles = articles[count:]
    return parts


def without(pairs: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    """Returns the pairs that share neither side with any of the `others`."""
    for language in LANGUAGES:
        taken = sentence_keys(others[language]).implode()
        pairs = pairs.filter(~sentence_keys(pairs[language]).is_in(taken))
    return pairs


def write_study(train: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    pairs = pool = read_kftt(train)
    for topic in TOPICS:
        parts = held_out(pairs, topic, SIZES)
        for part, some in parts.items():
            print(f"{topic} {part}: {len(some):,} pairs of {some['article'].n_unique()} articles")
            pool = pool.join(some, on="article", how="anti", maintain_order="left")
        for language in LANGUAGES:
            sample = parts["sample"][language].head(SIZES["sample"])
            text = "".join(f"{sentence}\n" for sentence in sample)
            (folder / f"{topic}-sample.{language}").write_text(text, encoding="utf-8")
        parts["test"].write_parquet(folder / f"{topic}-test.parquet")
        # Articles on stations repeat many sentences.
        without(parts["dev"], parts["test"]).write_parquet(folder / f"{topic}-dev.parquet")
        # Cleaning drops these too, but only for one topic at a time, and the pools would differ.
        pool = without(pool, pl.concat([parts["dev"], parts["test"]]))
    pool.write_parquet(folder / "train.parquet")
    counts = ", ".join(f"{len(pool.filter(topic=topic)):,} of {topic}" for topic in TOPICS)
    print(f"train: {len(pool):,} pairs, {counts}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path, help="KFTT's train.tsv.xz")
    parser.add_argument("folder", type=Path)
    write_study(**vars(parser.parse_args()))
