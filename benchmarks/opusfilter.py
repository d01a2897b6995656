"""Normalise spaces, filter three ways, drop duplicates and sort by length: gradatim against OpusFilter."""

import argparse
import shutil
import tempfile
from pathlib import Path
from statistics import median
from typing import Any

import yaml

from benchmarks.common import (
    CORPORA,
    GRADATIM,
    Languages,
    configure,
    named_corpus,
    timed,
    write_aligned,
)

MAX_WORDS, MAX_RATIO, MAX_WORD_LENGTH = 200, 3, 39
UNSPACED, UNSPACED_RATIO = {"ja", "zh"}, 9
OURS = "data/big/sorted/length.source.txt"


def opusfilter_steps(languages: Languages) -> list[dict[str, Any]]:
    def step(kind: str, stem: str, result: str | None, **more: Any) -> dict[str, Any]:
        outputs = {"outputs": [f"{result}.{code}" for code in languages]} if result else {}
        return {
            "type": kind,
            "parameters": {"inputs": [f"{stem}.{code}" for code in languages], **outputs, **more},
        }

    filters = [
        {"LengthFilter": {"unit": "word", "min_length": 1, "max_length": MAX_WORDS}},
        {"LengthRatioFilter": {"unit": "word", "threshold": MAX_RATIO}},
        {"LongWordFilter": {"threshold": MAX_WORD_LENGTH + 1}},
    ]
    if UNSPACED & set(languages):  # its rules of words would leave little to sort
        filters[1:] = [{"LengthRatioFilter": {"unit": "char", "threshold": UNSPACED_RATIO}}]
    return [
        step("preprocess", "corpus", "spaced", preprocessors=[{"WhitespaceNormalizer": {}}]),
        step("filter", "spaced", "filtered", filters=filters),
        step("remove_duplicates", "filtered", "distinct"),
        step(
            "score",
            "distinct",
            None,
            output="scores.jsonl",
            filters=[{"LengthFilter": {"unit": "word"}}],
        ),
        step("sort", "distinct", "sorted", values="scores.jsonl", key="LengthFilter.0"),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds mirror/ and corpora/")
    parser.add_argument(
        "opusfilter", type=Path, help="the peer's command, from its own environment"
    )
    parser.add_argument("--corpus", choices=["joined", *CORPORA], default="joined")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument(
        "--jobs", type=int, nargs="+", default=[1, 2], help="the peer's --n-jobs to try"
    )
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        languages, pairs = named_corpus(arguments.data, arguments.corpus)
        entry = write_aligned(pairs, folder, languages)
        steps = {"max_words": MAX_WORDS, "max_ratio": MAX_RATIO, "max_word_length": MAX_WORD_LENGTH}
        steps |= dict.fromkeys(["max_characters", "copies", "language"], False)
        corpus = {
            "languages": list(languages),
            "train": [entry],
            "clean": steps,
            "split": {"dev": 0, "test": 0},
        }
        configure(
            folder, corpora={"big": corpus, "usual": {"languages": list(languages), "train": entry}}
        )
        (folder / "peer.yaml").write_text(
            yaml.safe_dump(
                {"common": {"output_directory": "."}, "steps": opusfilter_steps(languages)}
            )
        )

        peer = [arguments.opusfilter.absolute(), "peer.yaml", "--overwrite", "--n-jobs"]
        commands: dict[str, tuple[list[Any], str]] = {
            "gradatim": ([GRADATIM, "run", "-j8", OURS], OURS)
        }
        commands |= {
            f"OpusFilter, {jobs} jobs": ([*peer, str(jobs)], f"sorted.{languages[0]}")
            for jobs in arguments.jobs
        }
        seconds: dict[str, list[float]] = {tool: [] for tool in commands}
        for _ in range(arguments.repeats):
            shutil.rmtree(folder / "data", ignore_errors=True)
            for tool, (command, _) in commands.items():
                seconds[tool].append(timed(folder, *command)[0])

        for tool, (_, output) in commands.items():
            kept = (folder / output).read_bytes().count(b"\n")
            ratio = median(seconds[tool]) / median(seconds["gradatim"])
            runs = ", ".join(f"{each:.1f}" for each in seconds[tool])
            print(
                f"{tool}: {median(seconds[tool]):.1f} s ({runs}), {ratio:.1f}x, {kept:,} pairs kept"
            )
        usual, _ = timed(folder, GRADATIM, "run", "-j8", "data/usual/train.parquet")
        print(f"gradatim's default cleaning and split, with no sort: {usual:.1f} s")


if __name__ == "__main__":
    main()
