"""`norm`: the sum of the norms of a sentence's word vectors (Liu et al., 2020).

Skip-gram gives short vectors to words that go with anything, and long ones to those that keep narrow
company.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from gensim.models import FastText, KeyedVectors
from numpy.typing import NDArray

from scoring.blocks import in_slices
from scoring.curriculum.sentences import Rows
from scoring.errors import InputError
from scoring.hashing import lowest_hashes, text_hashes
from scoring.scorers.settings import Norm
from scoring.scorers.sides import Scored, SideScorer, Text, check_known, tokens
from scoring.scorers.token_sums import summed_costs
from scoring.tables import Shard, read_table, write_table

LEAST_COUNT = 5
LARGEST_VALUE = 10_000  # in a user's vectors, so that no sum overflows
# fastText's own defaults, but for a smaller table of character n-grams.
SKIP_GRAM = {"sg": 1, "vector_size": 100, "alpha": 0.05, "sample": 1e-4, "bucket": 200_000}
# Short of this many words, the text is read several times, or the vectors would barely move.
WANTED_WORDS, MOST_EPOCHS = 10_000_000, 50
_NORMS = "norms.parquet"


class Scorer(SideScorer[Norm]):
    def fit(self, text: Text) -> None:
        path = self.settings.file_for("vectors", text.side)
        vectors = _loaded(path, text, self.settings) if path else _learned(text, self.settings)
        norms = pl.Series(np.linalg.norm(vectors.vectors, axis=1), dtype=pl.Float64)
        write_table(
            pl.DataFrame({"word": vectors.index_to_key, "norm": norms}), text.fitted / _NORMS
        )

    def scores(self, text: Text, shard: Shard) -> Iterator[Scored]:
        words, norms = read_table(text.fitted / _NORMS)

        def costs(found: pl.Series) -> NDArray[np.float64]:
            # A word too rare to have a vector is as hard as any.
            return (
                found.cast(pl.String).replace_strict(words, norms, default=norms.max()).to_numpy()
            )

        return text.scored(lambda sentences: summed_costs(sentences, costs, self.settings), shard)


def _words(sentences: pl.Series, settings: Norm) -> pl.Series:
    return sentences.to_frame().select(tokens(settings.unit).cast(pl.List(pl.String))).to_series()


class _Epochs:
    """Read anew for each epoch. As Python strings, all of it at once would take gigabytes."""

    def __init__(self, words: pl.Series) -> None:
        self._words = words

    def __iter__(self) -> Iterator[list[str]]:
        return (words for block in in_slices(self._words, 5000) for words in block.to_list())


def _learned(text: Text, settings: Norm) -> KeyedVectors:
    def hashed(_: Rows, sentences: pl.Series) -> pl.DataFrame:
        texts = (
            _words(sentences, settings).list.join(" ") if settings.unit == "piece" else sentences
        )
        return sentences.to_frame().with_columns(
            hash=text_hashes(texts, "word vectors", settings.seed)
        )

    chosen = lowest_hashes(text.map(hashed), settings.sample).sort("hash")
    sample = _words(chosen.to_series(), settings)
    # One worker, because several would race and give other vectors each time.
    model = FastText(**SKIP_GRAM, min_count=LEAST_COUNT, seed=settings.seed, workers=1)
    words = sample.explode(empty_as_null=False).to_frame("word")
    model.build_vocab_from_freq(dict(words.group_by("word", maintain_order=True).len().iter_rows()))
    if not len(model.wv):
        raise InputError(f"norm needs more text: no word occurs {LEAST_COUNT} times.")
    model.train(_Epochs(sample), total_examples=len(sample), epochs=epochs_for(len(words)))
    return model.wv


def epochs_for(words: int) -> int:
    return min(MOST_EPOCHS, -(-WANTED_WORDS // words))


def _loaded(path: Path, text: Text, settings: Norm) -> KeyedVectors:
    try:
        vectors = KeyedVectors.load_word2vec_format(path.absolute(), encoding="utf-8-sig")
    except (ValueError, EOFError) as error:
        raise InputError(
            f"{path} is not in the text format of word2vec and fastText, whose first line gives the "
            f"numbers of words and of dimensions: {str(error)[:100]}"
        ) from error
    if not (np.abs(vectors.vectors) < LARGEST_VALUE).all():
        raise InputError(
            f"{path} holds a value that is not a number, or is {LARGEST_VALUE:,} or more."
        )
    check_known(path, vectors, text, settings.unit)
    return vectors
