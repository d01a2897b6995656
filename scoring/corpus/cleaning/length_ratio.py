"""Finds pairs whose lengths disagree by more than is usual in their own corpus.

Lengths are in bytes of UTF-8, so that a Latin name counts for little in a Chinese sentence. What is
left of the difference between scripts and languages is measured, and never listed.
"""

import math
from dataclasses import dataclass
from typing import Literal

import polars as pl

from gradatim.scoring.storage.files import SIDES

LENGTHS = tuple(f"{side}_bytes" for side in SIDES)
# Added to both lengths, since "Go!" may well become "En route !".
SLACK_BYTES = 15
SAMPLE_PAIRS = 200_000
# The limit on the log ratio is this many times the distance from its median to the nearer quartile.
# Noise such as truncation stretches one tail only, and so hardly moves it.
QUARTILES_ALLOWED = 5.6
LOWEST_LIMIT, HIGHEST_LIMIT = 1.75, 3.0
# Too few pairs to show their spread get a fixed limit.
FEWEST_PAIRS, SMALL_CORPUS_LIMIT = 100, 2.0


def byte_lengths() -> list[pl.Expr]:
    return [
        pl.col(side).str.len_bytes().clip(upper_bound=2**16 - 1).cast(pl.UInt16).alias(name)
        for side, name in zip(SIDES, LENGTHS, strict=True)
    ]


@dataclass(frozen=True)
class LengthRatio:
    usual: float  # bytes of target for each byte of source
    limit: float

    @classmethod
    def fit(cls, lengths: pl.DataFrame, limit: float | Literal["auto"]) -> LengthRatio:
        """Measures the usual ratio of these pairs and, if `limit` is auto, how far they stray from it."""
        lengths = lengths.gather_every(len(lengths) // SAMPLE_PAIRS + 1)
        lengths = lengths.filter(pl.all_horizontal(pl.col(LENGTHS) > 0))
        # Measured again without the outliers, which pull the median their way.
        rough = cls._measured(lengths, "auto")
        return cls._measured(lengths.filter(~rough.is_exceeded()), limit)

    @classmethod
    def _measured(cls, lengths: pl.DataFrame, limit: float | Literal["auto"]) -> LengthRatio:
        usual = lengths.select((pl.col(LENGTHS[1]) / pl.col(LENGTHS[0])).median()).item() or 1.0
        if limit != "auto":
            return cls(usual, limit)
        if len(lengths) < FEWEST_PAIRS:
            return cls(usual, SMALL_CORPUS_LIMIT)
        low, middle, high = (
            lengths.select(_log_ratio(usual).quantile(share)).item() for share in (0.25, 0.5, 0.75)
        )
        measured = math.exp(QUARTILES_ALLOWED * min(middle - low, high - middle))
        return cls(usual, min(max(measured, LOWEST_LIMIT), HIGHEST_LIMIT))

    def is_exceeded(self) -> pl.Expr:
        return _log_ratio(self.usual).abs() > math.log(self.limit)


def _log_ratio(usual: float) -> pl.Expr:
    """The log of target over source, once the wordier side is scaled down to the other."""
    source, target = (pl.col(name).cast(pl.Float32) for name in LENGTHS)
    scaled_source, scaled_target = source * min(usual, 1.0), target / max(usual, 1.0)
    return ((scaled_target + SLACK_BYTES) / (scaled_source + SLACK_BYTES)).log()
