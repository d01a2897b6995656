"""How well and how fast `domain` finds a topic of KFTT, from 1,000 sentences of held-out articles."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import gradatim
from benchmarks.common import area_under_curve, clocked, rate
from gradatim.scoring.storage.hashing import text_hashes
from studies.hold_out_topics import held_out, read_kftt

# The scorer's constants were chosen on the first four alone.
TOPICS = {
    "development": ("CLT", "EPR", "LTT", "SNT"),
    "held-out": ("BDS", "BLD", "FML", "GNM", "HST", "PNM", "RLW", "ROD", "SAT", "SCL", "TTL"),
}
SAMPLES = {"source": ["source"], "target": ["target"], "both": ["source", "target"]}
SENTENCES = 1000


def write_samples(pairs: pl.DataFrame, topics: tuple[str, ...], folder: Path) -> pl.DataFrame:
    """Writes each side of each topic's sample, and returns the pairs of all other articles."""
    for topic in topics:
        sample = held_out(pairs, topic, {"sample": SENTENCES})["sample"]
        pairs = pairs.join(sample, on="article", how="anti", maintain_order="left")
        for side in SAMPLES["both"]:
            text = "\n".join(sample[side].head(SENTENCES)) + "\n"
            (folder / f"{topic}.{side}").write_text(text, encoding="utf-8")
    return pairs


def difficulties(pool: pl.DataFrame, folder: Path, topic: str, sides: str) -> np.ndarray:
    sample = {side: folder / f"{topic}.{side}" for side in SAMPLES[sides]}
    return gradatim.score(pool, "domain", sample=sample)["difficulty"].to_numpy()


def separation(pool: pl.DataFrame, folder: Path, topic: str, sides: str) -> float:
    """The chance that a pair of the topic ranks as closer than any other."""
    scores, inside = difficulties(pool, folder, topic, sides), (pool["topic"] == topic).to_numpy()
    return area_under_curve(scores[~inside], scores[inside])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds corpora/")
    parser.add_argument("--group", choices=TOPICS, default="held-out")
    parser.add_argument("--percent", type=int, default=20, help="of the articles, for the AUCs")
    arguments = parser.parse_args()
    pairs = read_kftt(arguments.data / "corpora/kftt/train.tsv.xz")
    topics = TOPICS[arguments.group]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        whole = write_samples(pairs.rename({"ja": "source", "en": "target"}), topics, folder)
        _, seconds = clocked(lambda: difficulties(whole, folder, topics[0], "both"))
        print(f"fit, score and rank {len(whole):,} pairs: {rate(len(whole), seconds)}", flush=True)
        pool = whole.filter(text_hashes(whole["article"], "pool", 1) % 100 < arguments.percent)
        orders = {"in order": pool, "shuffled": pool.sample(fraction=1, shuffle=True, seed=1)}
        for order, rows in orders.items():
            for sides in SAMPLES:
                areas = {topic: separation(rows, folder, topic, sides) for topic in topics}
                each = ", ".join(f"{topic} {area:.3f}" for topic, area in areas.items())
                mean = np.mean(list(areas.values()))
                print(f"{len(rows):,} pairs {order}, {sides}: AUC {mean:.3f}; {each}", flush=True)


if __name__ == "__main__":
    main()
