"""How well and how fast scorers find the misaligned pairs that ParaCrawl's human evaluators labelled.

Models are loaded before any clock starts. The peer is sentence-transformers' own `encode`.
"""

import argparse
import lzma
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.common import TATOEBA, area_under_curve, clocked, rate, read_pairs
from gradatim.scoring.scorers import running
from gradatim.scoring.scorers.base import LABSE, Scorer, SentenceEncoderScorer
from gradatim.scoring.scorers.inputs import Pairs
from gradatim.scoring.scorers.registry import parse_scorer
from gradatim.scoring.storage.files import SIDES
from gradatim.scoring.storage.tables import WHOLE, write_table

# The scorers' constants were chosen on the first four alone.
LANGUAGES = {"development": ("bg", "cs", "de", "fr"), "held-out": ("hr", "it", "pl", "sl")}
IS_LABELLED = pl.col("agreed") != "-"


def labelled_crawl(data: Path, language: str) -> pl.DataFrame:
    text = lzma.decompress((data / f"corpora/paracrawl-labels/en-{language}.tsv.xz").read_bytes())
    table = pl.read_csv(text, separator="\t", quote_char=None)
    return table.rename({"en": "source", language: "target"})


def run(scorer: Scorer, table: pl.DataFrame) -> tuple[pl.Series, np.ndarray, np.ndarray]:
    """The difficulties, and the seconds of fitting and of scoring."""
    with tempfile.TemporaryDirectory() as place:
        pairs = Pairs(Path(place, "pairs.parquet"), Path(place, "fitted"), Path(place, "parts"))
        write_table(table.select(SIDES).with_row_index("id"), pairs.table)
        _, fitting = clocked(lambda: running.fit(scorer, pairs))
        blocks, scoring = clocked(lambda: [each.scores for each in scorer.scores(pairs, WHOLE)])
    return pl.concat(blocks)["difficulty"], fitting, scoring


def separation(crawl: pl.DataFrame, kind: str) -> float:
    bad, good = (crawl.filter(agreed=label)[kind] for label in ("misaligned", "good"))
    return area_under_curve(bad, good)


def with_scores(crawls: pl.DataFrame, kind: str) -> pl.DataFrame:
    scorer = parse_scorer({"kind": kind})
    # An encoder's score of a pair does not depend on the others, so it is spared the unlabelled ones.
    is_encoder = isinstance(scorer, SentenceEncoderScorer)
    corpora = [crawls.filter(IS_LABELLED)] if is_encoder else crawls.partition_by("language")
    return pl.concat(each.with_columns(run(scorer, each)[0].alias(kind)) for each in corpora)


def print_quality(data: Path, kinds: list[str], groups: list[str]) -> None:
    for group in groups:
        crawls = pl.concat(
            labelled_crawl(data, code).with_columns(-pl.col("bicleaner"), language=pl.lit(code))
            for code in LANGUAGES[group]
        )
        print(group)
        for kind in ("bicleaner", *kinds):
            scored = crawls if kind == "bicleaner" else with_scores(crawls, kind)
            areas = {
                code: separation(scored.filter(language=code), kind) for code in LANGUAGES[group]
            }
            each = ", ".join(f"{code} {area:.3f}" for code, area in areas.items())
            print(f"  {kind}: mean AUC {np.mean(list(areas.values())):.3f}; {each}", flush=True)


def print_speed_beside_peer(sample: pl.DataFrame, batch_sizes: list[int]) -> None:
    from sentence_transformers import SentenceTransformer

    peer, sentences = SentenceTransformer(LABSE), [*sample["source"], *sample["target"]]
    peer.encode(sentences[:8])  # pages the weights in
    timings = []
    for size in batch_sizes:
        encode = partial(peer.encode, sentences, batch_size=size, normalize_embeddings=True)
        vectors, seconds = clocked(encode)
        timings.append(seconds)
        print(f"sentence-transformers, batches of {size}: {rate(len(sample), seconds)}", flush=True)
    theirs = 1 - np.prod(np.split(np.asarray(vectors), 2), axis=0).sum(1)
    scorer = parse_scorer({"kind": "embedding"})
    run(scorer, sample.head(4))
    ours, fitting, scoring = run(scorer, sample)
    ratios, gaps = np.min(timings, axis=0) / (fitting + scoring), np.abs(ours.to_numpy() - theirs)
    print(
        f"embedding: {rate(len(sample), fitting + scoring)}; {ratios[0]:.2f}x the peer's best "
        f"({ratios[1]:.2f}x in CPU time); distances differ by {gaps.mean():.4f} on average, "
        f"{gaps.max():.4f} at most",
        flush=True,
    )


def print_fast_speed(corpora: dict[str, pl.DataFrame]) -> None:
    scorer = parse_scorer({"kind": "embedding-fast"})
    for name, pairs in corpora.items():
        run(scorer, pairs.head(1))
        _, fitting, scoring = run(scorer, pairs)
        print(
            f"embedding-fast, {name}, {len(pairs):,} pairs: {rate(len(pairs), fitting + scoring)} "
            f"in all; {fitting[0]:.1f} s to fit, and then {rate(len(pairs), scoring)}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds corpora/ and mirror/")
    parser.add_argument("measure", choices=["quality", "speed", "fast-speed"], nargs="+")
    parser.add_argument("--scorers", nargs="+", default=["lexical", "embedding-fast", "embedding"])
    parser.add_argument("--groups", nargs="+", choices=LANGUAGES, default=list(LANGUAGES))
    parser.add_argument("--pairs", type=int, default=400, help="to time beside the peer")
    parser.add_argument("--peer-batches", type=int, nargs="+", default=[8, 16])
    arguments = parser.parse_args()
    data, crawl = arguments.data, labelled_crawl(arguments.data, "de")
    if "quality" in arguments.measure:
        print_quality(data, arguments.scorers, arguments.groups)
    if "speed" in arguments.measure:
        print_speed_beside_peer(crawl.sample(arguments.pairs, seed=1), arguments.peer_batches)
    if "fast-speed" in arguments.measure:
        tatoeba = read_pairs(data, ("fr", "en"), file=TATOEBA)
        print_fast_speed({"ParaCrawl en-de": crawl, "Tatoeba fr-en": tatoeba})


if __name__ == "__main__":
    main()
