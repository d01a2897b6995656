"""Times each feature through each interface that offers it, on a small input and on a large one."""

import argparse
import json
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import polars as pl

from benchmarks.common import (
    CORPORA,
    GRADATIM,
    Languages,
    configure,
    named_corpus,
    timed,
    whole_corpus,
)

# A feature, its interface and the command. Each may use what those before it have built.
Step = tuple[str, str, list[str | Path]]
SMALL_PAIRS, SAMPLE_SENTENCES, LARGE_LINES = 2000, 1000, 10_000
PARTS = ["scorers", "own-trainer", "models"]
REPORT = "reports/demo_rarity_sqrt"
# A user's trainer that takes no time, so that what is timed is all gradatim's.
COPYING_TRAINER = """
RUN = "data/{corpus}/runs/copy-{hash}/{arm}/seed-{seed}"

rule copy:
    input: RUN + "/pairs.tsv", "data/{corpus}/tests/{test}.reference.txt"
    output: RUN + "/{test}-beam{beam}.txt"
    shell: "cp {input[1]} {output}"
"""


def rule(feature: str, target: str | Path) -> Step:
    return feature, "rule", [GRADATIM, "run", target]


def command(feature: str, words: str) -> Step:
    return feature, "command", [GRADATIM, *words.split()]


def python(feature: str, code: str) -> Step:
    return feature, "Python", [sys.executable, "-c", f"import gradatim, polars as pl; {code}"]


def corpus_steps(
    pairs: pl.DataFrame, languages: Languages, kinds: list[str], folder: Path
) -> Iterator[Step]:
    corpus = whole_corpus(pairs, folder, languages)
    sample = "\n".join(pairs["source"].tail(SAMPLE_SENTENCES))
    (folder / "sample.txt").write_text(sample, encoding="utf-8")
    scorers = {
        "domain": {"sample": {"source": "sample.txt"}},
        "chain": {"filter": "length", "keep": 80, "order": "rarity"},
    }
    configure(folder, corpora={"c": corpus}, scorers=scorers)
    train = "pl.read_parquet('data/c/train.parquet')"
    crawl = f"{' '.join(corpus['train'].values())} --languages {' '.join(languages)}"
    yield rule("clean", "data/c/train.parquet")
    yield rule("near-duplicates", "data/c/near_duplicates.parquet")
    for kind in kinds:
        yield rule(kind, f"data/c/scores/{kind}.parquet")
        yield python(kind, f"gradatim.score({train}, {kind!r}, **{scorers.get(kind, {})})")
        if kind not in scorers:  # the filter takes no settings
            yield command(
                f"filter by {kind}", f"filter {crawl} --scorer {kind} --keep 80 -o {kind}"
            )
    yield python("fit rarity", f"gradatim.fit({train}, 'rarity', 'fitted')")
    yield python(
        "score as fitted", f"import pathlib; gradatim.score({train}, pathlib.Path('fitted'))"
    )
    yield rule("shrinking export", f"data/c/paced/{kinds[0]}_shrink-to-10.tsv")


def own_trainer_steps(pairs: pl.DataFrame, languages: Languages, folder: Path) -> Iterator[Step]:
    corpus = whole_corpus(pairs, folder, languages) | {"split": {"dev": 100, "test": 100}}
    configure(folder, corpora={"c": corpus}, seeds=[1], train={"trainer": "copy", "epochs": 5})
    (folder / "rules.smk").write_text(COPYING_TRAINER)
    yield rule("raw text to shards", "data/c/shards/rarity")
    yield rule("a user's trainer's report", "reports/c_rarity_sqrt.html")


def model_steps(folder: Path) -> Iterator[Step]:
    yield command("init", "init")
    configure(folder, seeds=[1], train={"architecture": "classic", "steps": 150, "evaluations": 1})
    yield rule("a report of two runs", f"{REPORT}.html")
    yield rule("a paper's table", f"{REPORT}.test-scores.tex")
    yield rule("a paper's figure", f"{REPORT}.dev-bleu-updates.pdf")
    yield rule("keep-auto", "reports/demo_rarity_keep-auto.html")
    run = json.loads((folder / f"{REPORT}.json").read_text())["runs"][0]["folder"]
    yield command("export", f"export {run} -o ct2")
    sources = pl.read_parquet(folder / "data/demo/train.parquet")["source"]
    for count in (1, LARGE_LINES):
        (folder / "lines").write_text("\n".join(sources.head(count)), encoding="utf-8")
        feature, lines = f"translate {count:,}", "open('lines').read().splitlines()"
        yield command(feature, f"translate {run} lines")
        yield python(feature, f"gradatim.Translator.load({run!r}).translate({lines})")


def print_times(title: str, steps_in: Callable[[Path], Iterator[Step]]) -> None:
    print(title)
    with tempfile.TemporaryDirectory() as name:
        for feature, interface, words in steps_in(Path(name)):
            seconds, gigabytes = timed(Path(name), *words)
            print(f"  {feature:26} {interface:8} {seconds:6.1f} s {gigabytes:4.1f} GB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of real corpora")
    parser.add_argument("--corpus", choices=[*CORPORA, "joined"], default="KFTT")
    parser.add_argument("--scorers", nargs="+", default=["rarity", "lexical", "domain", "chain"])
    parser.add_argument(
        "--pairs",
        type=int,
        nargs="+",
        default=[SMALL_PAIRS, sys.maxsize],
        help="how many of the corpus's first pairs to take, in turn",
    )
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    languages, whole = named_corpus(arguments.data, arguments.corpus)
    for pairs in (whole.head(min(count, len(whole))) for count in arguments.pairs):
        title = f"{len(pairs):,} pairs"
        if "scorers" in arguments.parts:
            print_times(title, partial(corpus_steps, pairs, languages, arguments.scorers))
        if "own-trainer" in arguments.parts:
            print_times(title, partial(own_trainer_steps, pairs, languages))
    if "models" in arguments.parts:
        print_times("demo", model_steps)


if __name__ == "__main__":
    main()
