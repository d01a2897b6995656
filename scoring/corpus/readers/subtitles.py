"""Reads subtitles (SubRip, WebVTT, SubStation Alpha), a sentence for each cue."""

import re

import polars as pl
import pysubs2

from gradatim.scoring.corpus.readers.text import TextFile
from gradatim.scoring.errors import InputError

_STARTS_SUBTITLES = re.compile(
    r"\s*(WEBVTT\b|\[Script Info\]|(\d+\s+)?\d+:\d\d:\d\d[,.]\d+ *--> *\d)"
)


def has_subtitles(file: TextFile) -> bool:
    return bool(_STARTS_SUBTITLES.match(file.head))


def cues_of(file: TextFile) -> pl.DataFrame:
    """Each cue's number as `line`, its `text` without styles, and its `start` and `end` in milliseconds."""
    try:
        events = pysubs2.SSAFile.from_string(file.whole("subtitles"))
    except (pysubs2.Pysubs2Error, ValueError) as error:
        raise InputError(f"{file} cannot be read as subtitles: {error}") from error
    cues = (event for event in events if not event.is_comment)
    return pl.DataFrame(
        [(number, cue.plaintext, cue.start, cue.end) for number, cue in enumerate(cues, 1)],
        {"line": pl.Int64, "text": pl.String, "start": pl.Int64, "end": pl.Int64},
        orient="row",
    )


def check_same_cues(source: TextFile, target: TextFile) -> None:
    """Stops unless each cue is on screen together with the other file's cue of the same number."""
    left, right = cues_of(source), cues_of(target)
    if len(left) != len(right):
        fault = f"they have {len(left):,} and {len(right):,} cues"
    elif (apart := (left["start"] > right["end"]) | (right["start"] > left["end"])).any():
        fault = f"cue {left['line'].filter(apart)[0]:,} is shown at different times"
    else:
        return
    raise InputError(
        f"{source} and {target} are subtitles that do not match cue for cue: {fault}. "
        "Align them first, and give the aligned sentences."
    )
