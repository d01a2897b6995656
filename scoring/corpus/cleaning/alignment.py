"""Finds stretches where two files with equal line counts are out of step.

A sentence and its translation agree in length, in being a question, and in their numbers. Over a window
of lines that agreement is strong, and a slip of even one line takes it to about zero. It also sinks by
chance, as in a list of names, so a window on its own counts only if a shift of a few lines restores it.
"""

import polars as pl

from gradatim.scoring.storage.files import SIDES

WINDOW_LINES = 50
FEWEST_LINES = 15
LEAST_CORRELATION = 0.4
# Word lists, and corpora sorted by length, say too little through their lengths.
LEAST_MEAN_BYTES = 16
LEAST_LOG_LENGTH_SPREAD = 0.22
LEAST_QUESTIONS = LEAST_NUMBERS = 6
SHIFTS = (-3, -2, -1, 1, 2, 3)
LEAST_SHIFTED_CORRELATION = 0.6


class Alignment:
    """Takes an entry's pairs a block at a time, and keeps a row for each window."""

    def __init__(self) -> None:
        self._windows: list[pl.DataFrame] = []
        self._waiting = pl.DataFrame()

    def add(self, pairs: pl.DataFrame) -> None:
        lengths = [pl.col(side).str.len_bytes().alias(f"{side}_length") for side in SIDES]
        asks = [pl.col(side).str.contains("[?？؟]").alias(f"{side}_asks") for side in SIDES]
        numbers = [
            pl.col(side).str.extract("[0-9]{2,9}", 0).cast(pl.UInt32).alias(f"{side}_number")
            for side in SIDES
        ]
        signals = pairs.select("line", *lengths, *asks, *numbers).filter(
            pl.all_horizontal(pl.col("^.*_length$") > 0)
        )
        signals = pl.concat([self._waiting, signals])
        # The last whole window waits too, since a short rest would join it.
        done = max(0, len(signals) // WINDOW_LINES - 1) * WINDOW_LINES
        if done:
            self._windows.append(_windows(signals[:done]))
        self._waiting = signals[done:]

    def slipped_ranges(self) -> list[tuple[int, int]]:
        """First and last lines, to the nearest window, of the stretches that look misaligned."""
        if len(self._waiting) < FEWEST_LINES:
            return []
        slipped = pl.col("agreement") < LEAST_CORRELATION
        stretches = (
            pl.concat([*self._windows, _windows(self._waiting)])
            .with_columns(stretch=slipped.rle_id())
            .filter(slipped)
            .group_by("stretch", maintain_order=True)
            .agg(pl.first("first"), pl.last("last"), pl.max("shifted"), windows=pl.len())
            .filter((pl.col("windows") > 1) | (pl.col("shifted") >= LEAST_SHIFTED_CORRELATION))
        )
        return list(zip(stretches["first"], stretches["last"], strict=True))


def _windows(signals: pl.DataFrame) -> pl.DataFrame:
    """Measures the sides' agreement in each window. Windows that give no evidence are left out."""
    last_window = max(0, round(len(signals) / WINDOW_LINES) - 1)
    window = (pl.int_range(pl.len()) // WINDOW_LINES).clip(upper_bound=last_window).alias("window")
    windows = signals.with_columns(window)
    measured = (
        windows.group_by("window", maintain_order=True)
        .agg(first=pl.first("line"), last=pl.last("line"), lines=pl.len(), agreement=_agreement(0))
        .filter(pl.col("lines") >= FEWEST_LINES, pl.col("agreement").is_not_null())
    )
    low = measured.filter(pl.col("agreement") < LEAST_CORRELATION)
    # Even for no rows, planning the shifts takes longer than reading a small file.
    if low.is_empty():
        return measured.with_columns(shifted=pl.lit(None, pl.Float64))
    shifted = (
        windows.join(low, on="window", how="semi", maintain_order="left")
        .group_by("window")
        .agg(shifted=pl.max_horizontal(map(_agreement, SHIFTS)))
    )
    return measured.join(shifted, on="window", how="left", maintain_order="left")


def _agreement(shift: int) -> pl.Expr:
    """How well a window's sources agree with the targets `shift` lines before them."""
    logs = [pl.col(f"{side}_length").log() for side in SIDES]
    questions = [pl.col(f"{side}_asks").cast(pl.Float64) for side in SIDES]
    lengths_tell = pl.all_horizontal(
        *(log.std() >= LEAST_LOG_LENGTH_SPREAD for log in logs),
        pl.mean("source_length") + pl.mean("target_length") >= 2 * LEAST_MEAN_BYTES,
    )
    questions_tell = pl.all_horizontal(
        side.sum().is_between(LEAST_QUESTIONS, pl.len() - LEAST_QUESTIONS) for side in questions
    )
    is_same_number = pl.col("source_number") == pl.col("target_number").shift(shift)
    # One number that is in every line, such as a year, agrees under any shift.
    numbers_tell = pl.col("source_number").filter(is_same_number).n_unique() >= LEAST_NUMBERS
    return pl.max_horizontal(
        pl.when(numbers_tell).then(is_same_number.mean()),
        pl.when(lengths_tell).then(pl.corr(logs[0], logs[1].shift(shift))),
        pl.when(questions_tell).then(pl.corr(questions[0], questions[1].shift(shift))),
    )
