"""Reads files that have a line for each test sentence: translations, references or scores."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

from gradatim.scoring.corpus.fetch.archives import Source
from gradatim.scoring.corpus.readers.text import INVALID, TextFile
from gradatim.scoring.errors import InputError

_MARKUP = re.compile(r"(?i)\s*<(\?xml|mteval|(src|ref|tst)set|doc|seg)\b")


def read_lines(path: Path, language: str = "") -> list[str]:
    text = TextFile.of(Source(path, str(path)), None, (language,) if language else ()).whole(
        "lines"
    )
    if not text:
        raise InputError(f"{path} is empty.")
    if INVALID in text:
        line = text.count("\n", 0, text.index(INVALID)) + 1
        raise InputError(f"{path}, line {line:,}, has bytes that are not text. Save it as UTF-8.")
    if _MARKUP.match(text):
        raise InputError(f"{path} is XML or SGML. Give its sentences as plain lines.")
    return text.split("\n")[:-1]


def filled_length(lines: Sequence[str]) -> int:
    """The number of lines, without the blank ones at the end."""
    return next((len(lines) - n for n, line in enumerate(reversed(lines)) if line.strip()), 0)


def fitted(path: Path, lines: list[str], sentences: int) -> list[str]:
    """The file's line for each sentence. It may have blank lines after the last."""
    if not filled_length(lines) <= sentences <= len(lines):
        raise InputError(
            f"{path} has {len(lines):,} lines, but the test set has {sentences:,} sentences. "
            "Line n of each file must be about sentence n."
        )
    return lines[:sentences]


def read_scores(path: Path, sentences: int) -> list[float]:
    """A number a line."""
    scores = []
    for number, line in enumerate(fitted(path, read_lines(path), sentences), 1):
        try:
            score = float(line)
        except ValueError:
            score = math.nan
        if not abs(score) < 1e30:
            raise InputError(f"{path}, line {number:,}, must be one number, and is {line[:40]!r}.")
        scores.append(score)
    return scores
