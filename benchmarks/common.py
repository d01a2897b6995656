"""What the benchmarks share: real pairs, a large corpus joined from them, clocks and the AUC."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import yaml
from numpy.typing import ArrayLike
from scipy.stats import mannwhitneyu

from gradatim.scoring.corpus.readers.entry import read_entry, tidy
from gradatim.scoring.corpus.settings import Entry
from gradatim.scoring.storage.files import SIDES

Languages = tuple[str, str]
GRADATIM = Path(sys.executable).with_name("gradatim")
TATOEBA = "mirror/fren/eng_-french.csv.zip"
CORPORA = {
    "Tatoeba": (TATOEBA, ("fr", "en")),
    "TED": ("corpora/ted/train.tsv.xz", ("en", "zh")),
    "KFTT": ("corpora/kftt/train.tsv.xz", ("en", "ja")),
}
# A child's peak memory starts at its parent's, so commands are started from a small process.
_LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=sys.stderr, check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def read_pairs(folder: Path, languages: Languages, **entry: Any) -> pl.DataFrame:
    parsed = Entry.model_validate(entry)
    reading = read_entry(parsed, languages, {name: folder / name for name in parsed.locations()})
    return pl.concat(tidy(block, reading.unescape) for block in reading.blocks).select(SIDES)


def named_corpus(data: Path, name: str) -> tuple[Languages, pl.DataFrame]:
    """One of `CORPORA`, or a million `joined` pairs."""
    if name == "joined":
        return ("fr", "en"), joined_pairs(data, 1_000_000)
    file, languages = CORPORA[name]
    return languages, read_pairs(data, languages, file=file)


def clean_corpora(data: Path) -> dict[str, tuple[Languages, pl.DataFrame]]:
    def aligned(pattern: str, source: str, target: str) -> tuple[Languages, pl.DataFrame]:
        files = (sorted((data / "samples").glob(pattern.format(code))) for code in (source, target))
        entries = (
            {source: str(one), target: str(other)} for one, other in zip(*files, strict=True)
        )
        return (source, target), pl.concat(
            read_pairs(Path(), (source, target), **entry) for entry in entries
        )

    anki = read_pairs(
        data, ("en", "vi"), file="samples/manythings/vie-eng.zip", columns=["en", "vi"]
    )
    return {
        "Tatoeba fr-en": (("fr", "en"), read_pairs(data, ("fr", "en"), file=TATOEBA)),
        "Tatoeba en-vi": (("en", "vi"), anki),
        "newstest de-en": aligned("wmt-plain/*.{}.gz", "de", "en"),
        "TED fr-en": aligned("iwslt16/*.{}.xml", "fr", "en"),
        "TED en-vi": aligned("iwslt15-stanford/*.{}", "en", "vi"),
    }


def joined_pairs(data: Path, count: int) -> pl.DataFrame:
    """French-English pairs of about 20 words, each joined from two to four Tatoeba pairs."""
    tatoeba = read_pairs(data, ("fr", "en"), file=TATOEBA)
    return joined(tatoeba, count, np.random.default_rng(1), fewest=2)


def joined(
    pairs: pl.DataFrame, count: int, random: np.random.Generator, fewest: int
) -> pl.DataFrame:
    """Each from `fewest` of the `pairs`, or up to two more."""
    parts = pl.Series(random.integers(fewest, fewest + 3, count))
    picks = [pairs[random.integers(len(pairs), size=count)] for _ in range(fewest + 2)]
    return pl.select(
        pl.concat_str(
            (pl.when(parts > number).then(pick[side]) for number, pick in enumerate(picks)),
            separator=" ",
            ignore_nulls=True,
        ).alias(side)
        for side in SIDES
    )


def write_aligned(
    pairs: pl.DataFrame, folder: Path, languages: Languages = ("fr", "en")
) -> dict[str, str]:
    """Writes two text files, and gives their entry."""
    entry = {code: f"corpus.{code}" for code in languages}
    for side, name in zip(SIDES, entry.values(), strict=True):
        pairs.select(side).write_csv(folder / name, include_header=False, quote_style="never")
    return entry


def whole_corpus(
    pairs: pl.DataFrame, folder: Path, languages: Languages = ("fr", "en")
) -> dict[str, Any]:
    """Writes two text files, and gives the settings of a corpus with no dev or test set."""
    entry = write_aligned(pairs, folder, languages)
    return {"languages": list(languages), "train": entry, "split": {"dev": 0, "test": 0}}


def configure(folder: Path, **settings: Any) -> None:
    (folder / "config.yaml").write_text(yaml.safe_dump(settings), encoding="utf-8")


def timed(folder: Path, *command: str | Path, flush: bool = True) -> tuple[float, float]:
    """A command's wall seconds, and the peak gigabytes of its largest process."""
    if flush:
        os.sync()  # or the last command's writes would be charged to this one
    with (folder / "output.log").open("w") as log:
        launcher = [sys.executable, "-c", _LAUNCHER, *command]
        done = subprocess.run(launcher, cwd=folder, stdout=subprocess.PIPE, stderr=log, text=True)
    if done.returncode:
        sys.exit((folder / "output.log").read_text())
    seconds, kilobytes = map(float, done.stdout.split())
    return seconds, kilobytes / 2**20


def clocked[Result](work: Callable[[], Result]) -> tuple[Result, np.ndarray]:
    """The result, and the seconds that it took: by the wall clock, and of CPU time."""
    started = np.array([time.perf_counter(), time.process_time()])
    return work(), [time.perf_counter(), time.process_time()] - started


def rate(pairs: int, seconds: np.ndarray) -> str:
    return f"{pairs / seconds[0]:,.1f} pairs/s ({pairs / seconds[1]:,.1f} a CPU second)"


def area_under_curve(harder: ArrayLike, easier: ArrayLike) -> float:
    """The chance that a score from the first group is above one from the second."""
    return float(mannwhitneyu(harder, easier).statistic) / (np.size(harder) * np.size(easier))
