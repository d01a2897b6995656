"""Spoils training pairs on purpose, for studies of noisy data."""

import numpy as np
import polars as pl

from gradatim.scoring.corpus.settings import Noise
from gradatim.scoring.storage.hashing import pair_hashes

NOISE_ORIGIN = "noise: "  # then the kind
# A pair takes another's sentence from within a stretch of this many.
STRETCH_PAIRS = 50_000


def spoiled(pairs: pl.DataFrame, noise: Noise) -> pl.DataFrame:
    """A seeded share of `pairs`, each with another target, and with the kind of noise as its origin."""
    draws = pair_hashes(pairs, "noise", noise.seed) / 2**64
    kinds = np.floor(draws / noise.share * len(noise.kinds))
    # Length should give nothing away: a real aligner's mistakes agree in it too.
    by_length = pairs.with_columns(kind=kinds, draw=pair_hashes(pairs, "donor", noise.seed)).sort(
        pl.col("target").str.len_chars(), "draw", "id"
    )
    target = pl.col("target")
    half = target.str.head(target.str.len_chars() // 2 + 1)
    targets = {
        "misaligned": _neighbours(target),
        "truncated": half.str.replace(r"\s+\S*$|.$", ""),
        "wrong-language": _neighbours(pl.col("source")),
    }
    changed = [
        by_length.with_columns(target=targets[kind], origin=pl.lit(NOISE_ORIGIN + kind), was=target)
        .filter(pl.col("kind") == number, target != pl.col("was"))
        .select(pairs.columns)
        for number, kind in enumerate(noise.kinds)
    ]
    return pl.concat(changed).sort("id")


def _neighbours(sentences: pl.Expr) -> pl.Expr:
    return sentences.shift(1).fill_null(sentences.shift(-1))
