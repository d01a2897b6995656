"""Decides which sentences are in the wrong language.

The identifiers judge a sample, which shows the corpus's own words. A sentence made of those is never
rejected, so of the rest they need to judge only the few that are not.
"""

from collections.abc import Callable, Iterator
from functools import cache, partial

import polars as pl

from gradatim.scoring.corpus.cleaning.language_id import identifiers
from gradatim.scoring.corpus.cleaning.own_words import OwnWords, word_counts
from gradatim.scoring.storage.blocks import compacted, map_in_threads, rechunked

SAMPLE_PAIRS = 100_000
BLOCK_PAIRS = 25_000


def foreign_ids(
    read: Callable[[pl.Series], Iterator[pl.DataFrame]], ids: pl.Series, languages: dict[str, str]
) -> dict[str, pl.Series]:
    """Those of these pairs that are foreign, for each of the sides that `languages` names.

    `read` gives blocks of the pairs that have some `ids`.
    """

    def blocks(some: pl.Series) -> Iterator[pl.DataFrame]:
        return (block.select("id", *languages) for block in read(some))

    stride = len(ids) // SAMPLE_PAIRS + 1
    sample = list(rechunked(map(compacted, blocks(ids.gather_every(stride))), BLOCK_PAIRS))
    sample_counts = cache(partial(word_counts, sample))

    def own_words(side: str, suspects: pl.DataFrame) -> OwnWords:
        is_suspect = pl.col("id").is_in(suspects.filter(side=side)["id"].implode())
        doubtful = [block.filter(is_suspect) for block in sample]
        return OwnWords.of(sample_counts(side), word_counts(doubtful, side))

    with identifiers(languages, len(ids)) as suspects_in:
        suspects = suspects_in(sample).with_columns(weight=1)
        if stride > 1:
            own = {side: own_words(side, suspects) for side in languages}
            rest = blocks(ids.filter(pl.int_range(len(ids), eager=True) % stride > 0))
            doubtful = map_in_threads(partial(_in_doubt, own), rechunked(rest, 2 * BLOCK_PAIRS))
            others = suspects_in(doubtful).with_columns(weight=1)
            suspects = pl.concat([*_weighted(suspects, own, stride), others])

    # A guess counts only if CLD2 confirms it: in that sentence, or in most suspects of that language.
    is_confirmed, weight = pl.col("is_confirmed"), pl.col("weight")
    share = ((weight * is_confirmed).sum() / weight.sum()).over("side", "language")
    suspects = suspects.filter(is_confirmed | (share > 0.5))
    return {
        side: some["id"].filter(~own_words(side, some).fill(some["text"]))
        for (side,), some in suspects.group_by("side")
    }


def _in_doubt(own: dict[str, OwnWords], pairs: pl.DataFrame) -> pl.DataFrame:
    """Blanks the sentences that are made of own words, and drops the pairs with nothing left."""
    left = (pl.when(~words.fill(pairs[side])).then(side) for side, words in own.items())
    return compacted(pairs.with_columns(left).filter(pl.any_horizontal(pl.col(*own).is_not_null())))


def _weighted(
    suspects: pl.DataFrame, own: dict[str, OwnWords], stride: int
) -> Iterator[pl.DataFrame]:
    """A sampled suspect that is made of own words also stands for its like, which nobody judged."""
    for side, words in own.items():
        some = suspects.filter(side=side)
        yield some.with_columns(weight=pl.when(words.fill(some["text"])).then(stride).otherwise(1))
