"""The lines of an easiest-first file, in the order of a curriculum."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from gradatim.scoring.curriculum.pacing import Pacing
from gradatim.scoring.curriculum.sampler import Sampler, admitted_rows
from gradatim.scoring.curriculum.sentences import Rows
from gradatim.scoring.exports.lines import opened_lines
from gradatim.scoring.storage.files import atomic_path

# Competence changes in at least this many steps, each of at most this many lines.
LEAST_STEPS, STEP_LINES = 1000, 2000


def epoch_lines(pairs: int, pacing: str, initial: float) -> int:
    """Returns the length of an epoch: the number of pairs that the pacing ever admits."""
    curve = Pacing.for_export(pacing, initial, steps=1)
    return len(admitted_rows(pairs, 0, max(curve.initial, curve.final)))


def paced_rows(pairs: int, pacing: str, initial: float, ramp: float, seed: int) -> Iterator[Rows]:
    """Yields rows for ever, in curriculum order. T is `ramp` epochs."""
    ramp_lines = ramp * epoch_lines(pairs, pacing, initial)
    batch = max(1, min(STEP_LINES, int(ramp_lines / LEAST_STEPS)))
    curve = Pacing.for_export(pacing, initial, steps=math.ceil(ramp_lines / batch))
    return (draw.rows for draw in Sampler(pairs, curve, batch, seed))


def stream_paced(
    text: Path,
    stream: IO[bytes],
    pacing: str,
    initial: float,
    ramp: float,
    seed: int,
    epochs: float | None,
    skip: int = 0,
) -> None:
    """Writes lines in curriculum order, for `epochs` or for ever, leaving out the first `skip`."""
    with opened_lines(text) as lines:
        epoch, drawn = epoch_lines(len(lines), pacing, initial), 0
        last = math.inf if epochs is None else math.ceil(epochs * epoch)
        for rows in paced_rows(len(lines), pacing, initial, ramp, seed):
            lines.write(rows[max(0, skip - drawn) : int(min(len(rows), last - drawn))], stream)
            if (drawn := drawn + len(rows)) >= last:
                return


def write_paced(
    text: Path, output: Path, pacing: str, initial: float, ramp: float, seed: int, epochs: float
) -> None:
    with atomic_path(output) as scratch, scratch.open("wb") as stream:
        stream_paced(text, stream, pacing, initial, ramp, seed, epochs)
