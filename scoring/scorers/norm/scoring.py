"""Learns or reads `norm`'s word vectors, and adds up their norms."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gradatim.scoring.corpus.readers.text import read_lines
from gradatim.scoring.curriculum.sentences import Rows, Sentences
from gradatim.scoring.errors import InputError
from gradatim.scoring.scorers.inputs import Scored, Text
from gradatim.scoring.scorers.norm import Norm
from gradatim.scoring.storage.blocks import in_slices, map_in_threads, summed_counts
from gradatim.scoring.storage.files import BLOCK_ROWS
from gradatim.scoring.storage.hashing import sample_by_hash, text_hashes
from gradatim.scoring.storage.tables import Shard, read_table, write_table
from gradatim.scoring.text.chunks import sums_between
from gradatim.scoring.text.tokens import Tokenised, summed_costs

LEAST_COUNT = 5
LARGEST_VALUE = 10_000  # in a user's vectors, so that no sum overflows
# Short of this many words, the text is read several times, or the vectors would barely move.
WANTED_WORDS, MOST_EPOCHS = 10_000_000, 50
_NORMS = "norms.parquet"


def fit(settings: Norm, text: Text) -> None:
    if path := settings.file_for("vectors", text.side):
        norms = _norms_in(path)
        text.check_known(path, set(norms["word"]), settings.unit)
    else:
        norms = _learned_norms(text, settings)
    write_table(norms, text.fitted / _NORMS)


def scores(settings: Norm, text: Text, shard: Shard) -> Iterator[Scored]:
    words, norms = read_table(text.fitted / _NORMS)

    def costs(found: pl.Series) -> NDArray[np.float64]:
        # A word too rare to have a vector is as hard as any.
        return found.cast(pl.String).replace_strict(words, norms, default=norms.max()).to_numpy()

    return text.scored(lambda sentences: summed_costs(sentences, costs, settings), shard)


def epochs_for(words: int) -> int:
    return min(MOST_EPOCHS, -(-WANTED_WORDS // words))


def _learned_norms(text: Text, settings: Norm) -> pl.DataFrame:
    # Only learning needs torch, and the text is read during its slow import.
    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(_training_text, text, settings)
        from gradatim.scoring.models.skip_gram import word_vectors
    words, sentences, epochs = reading.result()
    vectors = word_vectors(words, sentences, epochs, settings.seed)
    return pl.DataFrame({"word": words, "norm": np.linalg.norm(vectors, axis=1).astype(np.float64)})


def _training_text(text: Text, settings: Norm) -> tuple[pl.Series, Sentences, int]:
    """The words that get vectors, a sample of the text as their indices, and the epochs over it."""

    def hashed(_: Rows, sentences: pl.Series) -> pl.DataFrame:
        texts = sentences
        if settings.unit == "piece":
            texts = sentences.cast(pl.List(pl.String)).list.join(" ")
        hashes = text_hashes(texts, "word vectors", settings.seed)
        return sentences.to_frame().with_columns(hash=hashes)

    sample = sample_by_hash(text.map(hashed), settings.sample).sort("hash").to_series()
    blocks = list(
        map_in_threads(lambda some: Tokenised(some, settings.unit), in_slices(sample, BLOCK_ROWS))
    )
    counts = summed_counts(block.counts() for block in blocks)
    words = counts.filter(pl.col("count") >= LEAST_COUNT)["word"].sort()
    if words.is_empty():
        raise InputError(f"norm needs more text: no word occurs {LEAST_COUNT} times.")
    return words, _known_words(blocks, words), epochs_for(int(counts["count"].sum()))


def _known_words(blocks: list[Tokenised], words: pl.Series) -> Sentences:
    """All the sentences as indices in `words`, leaving out any other word."""
    pieces, lengths = [], []
    for block in blocks:
        numbered = block.numbered(words)
        is_known = numbered.pieces > 0
        pieces.append(numbered.pieces[is_known].astype(np.int32) - 1)
        lengths.append(sums_between(is_known, np.append(numbered.starts, len(is_known))))
    return Sentences.end_to_end(np.concatenate(pieces), np.concatenate(lengths))


def _norms_in(path: Path) -> pl.DataFrame:
    """Reads a file of vectors in word2vec's text format, keeping only each word's norm."""
    fields = pl.col("text").str.strip_chars_end(" \t").str.split(" ")
    blocks = (lines.with_columns(fields) for lines in read_lines(path))
    first = next(blocks)
    count, dimensions = _stated_shape(first["text"][0], path)
    norms = pl.concat(
        _norms_of(rows.filter(pl.col("text") != [""]), dimensions, path)
        for rows in chain([first[1:]], blocks)
    )
    if len(norms) < count:
        raise InputError(
            f"{path} has {len(norms):,} vectors, and its first line says {count:,}. It may be cut short."
        )
    return norms.head(count).unique("word", keep="first", maintain_order=True)


def _stated_shape(fields: pl.Series, path: Path) -> tuple[int, int]:
    sizes = fields.cast(pl.UInt32, strict=False)
    if len(sizes) != 2 or sizes.has_nulls() or 0 in sizes:
        raise InputError(
            f"{path} is not in the text format of word2vec and fastText, whose first line gives the "
            "numbers of words and of dimensions."
        )
    return sizes[0], sizes[1]


def _norms_of(rows: pl.DataFrame, dimensions: int, path: Path) -> pl.DataFrame:
    for line in rows.filter(pl.col("text").list.len() != dimensions + 1)["line"]:
        raise InputError(
            f"{path}, line {line:,}, is not a word and {dimensions} numbers, as the first line says."
        )
    values = rows["text"].list.slice(1).explode(empty_as_null=False).cast(pl.Float32, strict=False)
    vectors = values.to_numpy().reshape(-1, dimensions)
    for line in rows["line"].filter(~(np.abs(vectors) < LARGEST_VALUE).all(1)):
        raise InputError(
            f"{path}, line {line:,}, holds a value that is not a number, or is {LARGEST_VALUE:,} or more."
        )
    norms = np.linalg.norm(vectors, axis=1).astype(np.float64)
    return rows.select(word=pl.col("text").list.first(), norm=norms)
