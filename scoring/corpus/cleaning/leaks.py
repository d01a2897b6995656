"""Tells when dev or test sentences can still be seen elsewhere, which would flatter BLEU."""

from collections.abc import Iterator

import polars as pl

from gradatim.scoring.corpus.cleaning.rules import KEYS
from gradatim.scoring.corpus.cleaning.spilled_corpus import IS_KEPT, IS_TRAIN, SpilledCorpus
from gradatim.scoring.corpus.settings import CorpusData
from gradatim.scoring.storage.files import SIDES

# Separate sets share a few sentences such as "Thank you." by chance.
CHANCE_SHARE = 0.02


def leak_warnings(pairs: SpilledCorpus, corpus: CorpusData, reverse: bool) -> Iterator[str]:
    """Yields a warning for each leak."""
    for part in ("dev", "test"):
        is_given, is_held = bool(getattr(corpus, part)), pl.col("part") == part
        may_leak = not corpus.clean.overlap if is_given else corpus.split.method == "random"
        if may_leak and pairs.facts.select(is_held.any()).item():
            keys = KEYS[::-1] if reverse else KEYS
            shares = [_share_in(pairs, key, is_held, IS_TRAIN & IS_KEPT) for key in keys]
            cause = "`clean.overlap` is off" if is_given else "the split is random"
            found = (
                f"{share:.1%} of {part} {side}s" for share, side in zip(shares, SIDES, strict=True)
            )
            if any(shares) or not is_given:
                yield f"{cause}, and {' and '.join(found)} also occur in train."
    if corpus.dev and corpus.test:
        is_dev, is_test = (pl.col("part") == part for part in ("dev", "test"))
        share = min(_share_in(pairs, key, is_test, is_dev) for key in KEYS)
        if share > CHANCE_SHARE:
            yield (
                f"{share:.1%} of the test set is also in dev. Checkpoints are chosen on dev, so test BLEU "
                "will be too high. Give a separate dev set, or none to have one split off train."
            )


def _share_in(pairs: SpilledCorpus, key: str, these: pl.Expr, those: pl.Expr) -> float:
    """The share of `these` rows whose key is also that of one of `those`."""
    held, others = (pl.Series(pairs.hashes(key, where)) for where in (these, those))
    shared = others.filter(others.is_in(held.implode()))
    return float(held.is_in(shared.implode()).sum() / len(held))
