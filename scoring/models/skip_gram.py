"""Word vectors by fastText's skip-gram (Bojanowski et al., 2017), with its default settings.

fastText updates after every pair of words, which Python cannot do quickly. Here a batch of words is
one update, made of small matrix products: each group of neighbouring words is scored against its own
stretch of the text and against one shared draw of negative words.
"""

from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import polars as pl
import torch
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import embedding_bag

from gradatim.scoring.curriculum.sentences import Rows, Sentences
from gradatim.scoring.text.chunks import offsets_of

WIDTH, WINDOW, NEGATIVES, LEARNING_RATE, SUBSAMPLING = 100, 5, 5, 0.05, 1e-4
NGRAM_LENGTHS = range(3, 7)
GROUP_WORDS, GROUP_NEGATIVES, BATCH_GROUPS = 16, 6, 256
# A row that a batch uses many times would overshoot, since all its gradients are from one point.
LONGEST_STEP = 1.0


def word_vectors(words: pl.Series, text: Sentences, epochs: int, seed: int) -> NDArray[np.float32]:
    """A vector for each of `words`. `text` holds its sentences end to end, as indices in `words`."""
    random = np.random.default_rng(seed)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # so that the machine's size changes no score
    try:
        ngrams, inputs = _InputRows.of(_character_ngrams(words), random)
        outputs = torch.zeros(len(words), WIDTH)
        with (
            ThreadPoolExecutor(1) as preparing,
            ThreadPoolExecutor(1, initializer=torch.set_num_threads, initargs=(1,)) as beside,
        ):
            draws = _draws(text, len(words), epochs, random)
            for batch in preparing.map(lambda draw: _Batch.of(draw, ngrams), draws, buffersize=4):
                _update(inputs, outputs, batch, beside)
        return ngrams.bags(np.arange(len(words))).summed(inputs).numpy()
    finally:
        torch.set_num_threads(threads)


def _character_ngrams(words: pl.Series) -> Sentences:
    """For each word, the numbers of its n-grams, among which is the whole word."""
    marked = pl.DataFrame({"word": "<" + words + ">"}).with_row_index("number")
    spans = (
        marked.with_columns(
            start=pl.int_ranges(pl.col("word").str.len_chars().cast(pl.Int64) - length + 1)
        )
        .explode("start", empty_as_null=False)
        .select("number", ngram=pl.col("word").str.slice("start", length))
        for length in NGRAM_LENGTHS
    )
    own = marked.select("number", ngram=" " + pl.col("word"))
    rows = pl.concat([own, *spans]).group_by("number", maintain_order=True).agg("ngram")["ngram"]
    offsets = offsets_of(rows)
    numbers = rows.explode(empty_as_null=False).rank("dense").to_numpy().astype(np.int64) - 1
    return Sentences(numbers, offsets[:-1], np.diff(offsets))


@dataclass(frozen=True)
class _InputRows:
    """For each word, the rows of the input table whose weighted sum is its vector.

    N-grams that occur in just the same words get the same updates, so one row holds their mean.
    """

    places: Sentences  # each word's, in the two below
    rows: Rows
    shares: NDArray[np.float32]  # of the word's n-grams, that the row holds

    @classmethod
    def of(cls, ngrams: Sentences, random: np.random.Generator) -> tuple[_InputRows, Tensor]:
        """Also returns the table as it is before training."""
        initial = random.random((ngrams.pieces.max() + 1, WIDTH), dtype=np.float32)
        words = np.repeat(np.arange(len(ngrams)), ngrams.lengths)
        uses = pl.DataFrame({"ngram": ngrams.pieces, "word": words})
        users = uses.group_by("ngram").agg(pl.col("word").cast(pl.String).str.join(" "))
        row_of = users.sort("ngram")["word"].rank("dense").to_numpy().astype(np.int64) - 1
        _, firsts, sizes = np.unique(row_of, return_index=True, return_counts=True)
        sums = _Uses.of(row_of, np.arange(len(row_of))).users.summed(torch.from_numpy(initial))
        table = (2 * sums / torch.from_numpy(sizes)[:, None] - 1) / WIDTH
        is_first = np.isin(ngrams.pieces, firsts)
        words, rows = words[is_first], row_of[ngrams.pieces[is_first]]
        shares = (sizes[rows] / ngrams.lengths[words]).astype(np.float32)
        places = Sentences.end_to_end(np.arange(len(rows)), np.bincount(words))
        return cls(places, rows, shares), table

    def bags(self, words: Rows) -> _Bags:
        lists = self.places.select(words)
        places, starts = lists.flat(), np.cumsum(lists.lengths) - lists.lengths
        return _Bags(*map(torch.from_numpy, (self.rows[places], starts, self.shares[places])))


@dataclass(frozen=True)
class _Draw:
    """A batch's text and its random choices."""

    words: Rows  # [groups, GROUP_WORDS + 2 * WINDOW]
    sentences: NDArray[np.int32]  # the same shape: which sentence each word is in
    reaches: NDArray[np.int8]  # [groups, GROUP_WORDS]: how far each word's window goes
    negatives: Rows  # [groups, GROUP_NEGATIVES]
    rate: float


def _draws(
    text: Sentences, vocabulary: int, epochs: int, random: np.random.Generator
) -> Iterator[_Draw]:
    counts = np.bincount(text.pieces, minlength=vocabulary)
    rarities = SUBSAMPLING * counts.sum() / counts
    keep_chances = (np.sqrt(rarities) + rarities).astype(np.float32)
    noise = np.cumsum(np.sqrt(counts))
    sentences = np.repeat(np.arange(len(text), dtype=np.int32), text.lengths)
    # With few distinct words, a large batch would hold each of them very often.
    batch_groups = min(BATCH_GROUPS, 1 + vocabulary // GROUP_WORDS)
    for epoch in range(epochs):
        kept = random.random(len(sentences), dtype=np.float32) < keep_chances[text.pieces]
        words, owners = _grouped(text.pieces[kept], 0), _grouped(sentences[kept], -1)
        for start in range(0, len(words), batch_groups):
            some = slice(start, start + batch_groups)
            groups = len(words[some])
            yield _Draw(
                words[some],
                owners[some],
                random.integers(1, WINDOW + 1, (groups, GROUP_WORDS), dtype=np.int8),
                np.searchsorted(noise, noise[-1] * random.random((groups, GROUP_NEGATIVES))),
                LEARNING_RATE * (1 - (epoch + start / len(words)) / epochs),
            )


def _grouped[Number: np.integer](values: NDArray[Number], filler: int) -> NDArray[Number]:
    """Rows of GROUP_WORDS values, each with the WINDOW values on either side of it."""
    margins = WINDOW, WINDOW + GROUP_WORDS - len(values) % GROUP_WORDS
    padded = np.pad(values, margins, constant_values=filler)
    return sliding_window_view(padded, GROUP_WORDS + 2 * WINDOW)[::GROUP_WORDS]


@dataclass(frozen=True)
class _Bags:
    """Lists of a table's rows to add up, each perhaps with a weight."""

    rows: Tensor
    starts: Tensor
    weights: Tensor | None = None

    def summed(self, table: Tensor) -> Tensor:
        return embedding_bag(
            self.rows, table, self.starts, mode="sum", per_sample_weights=self.weights
        )


@dataclass(frozen=True)
class _Uses:
    """The distinct rows that a batch takes from a table, and for each a bag of its users."""

    rows: Tensor
    users: _Bags

    @classmethod
    def of(cls, rows: Rows, users: Rows) -> _Uses:
        packed = np.sort(rows.astype(np.int64) << 32 | users)
        rows, users = packed >> 32, packed & 0xFFFF_FFFF
        starts = np.flatnonzero(np.diff(rows, prepend=-1))
        return cls(torch.from_numpy(rows[starts]), _Bags(*map(torch.from_numpy, (users, starts))))

    def descend(self, table: Tensor, errors: Tensor, rate: float) -> None:
        """Moves each row by the sum of its users' `errors`."""
        steps = self.users.summed(errors)
        rates = (LONGEST_STEP / torch.linalg.vector_norm(steps, dim=1, keepdim=True)).clamp_(
            max=rate
        )
        moved = table.index_select(0, self.rows).addcmul_(steps, rates)
        table.numpy()[self.rows.numpy()] = moved.numpy()  # NumPy copies whole rows, and is faster


@dataclass(frozen=True)
class _Batch:
    """A draw as indices and weights. Making it needs no vectors, so another thread does that."""

    ngrams: _Bags  # of each distinct centre word
    places: Tensor  # of each centre word among the distinct ones
    repeats: _Bags  # the reverse: each distinct word's centres
    candidates: Tensor  # each group's stretch of text, then its negatives
    is_context: Tensor  # [groups, GROUP_WORDS, candidates]
    weights: Tensor  # the same shape: how often a candidate counts for a centre word
    inputs: _Uses
    outputs: _Uses
    rate: float

    @classmethod
    def of(cls, draw: _Draw, ngrams: _InputRows) -> _Batch:
        centre = slice(WINDOW, -WINDOW)
        places = np.arange(draw.words.shape[1], dtype=np.int8)
        distances = np.abs(places[centre, None] - places)
        own = draw.sentences[:, centre, None]
        near = (distances > 0) & (distances <= draw.reaches[:, :, None])
        near &= (own == draw.sentences[:, None, :]) & (own >= 0)
        candidates = np.hstack([draw.words, draw.negatives])
        is_context = np.zeros((*near.shape[:2], candidates.shape[1]), dtype=np.float32)
        is_context[:, :, : len(places)] = near
        contexts, weights = is_context.sum(2), is_context.copy()
        weights[:, :, len(places) :] = contexts[:, :, None] * (NEGATIVES / GROUP_NEGATIVES)

        centres = draw.words[:, centre].ravel()
        distinct = _Uses.of(centres, np.arange(len(centres)))
        words = distinct.rows.numpy()
        word_places = np.empty(len(ngrams.places), dtype=np.int64)
        word_places[words] = np.arange(len(words))
        bags = ngrams.bags(words)
        owners = np.repeat(np.arange(len(words)), ngrams.places.lengths[words])
        return cls(
            bags,
            torch.from_numpy(word_places[centres]),
            distinct.users,
            torch.from_numpy(candidates.ravel()),
            torch.from_numpy(is_context),
            torch.from_numpy(weights),
            _Uses.of(bags.rows.numpy(), owners),
            _Uses.of(candidates.ravel(), np.arange(candidates.size)),
            draw.rate,
        )


def _update(inputs: Tensor, outputs: Tensor, batch: _Batch, beside: Executor) -> None:
    groups = len(batch.weights)
    centres = batch.ngrams.summed(inputs).index_select(0, batch.places)
    centres = centres.view(groups, -1, WIDTH)
    candidates = outputs.index_select(0, batch.candidates).view(groups, -1, WIDTH)
    chances = (centres @ candidates.mT).sigmoid_()  # [groups, GROUP_WORDS, candidates]
    errors = torch.addcmul(batch.is_context, chances, batch.weights, value=-1)
    moving_outputs = beside.submit(
        lambda: batch.outputs.descend(outputs, (errors.mT @ centres).flatten(0, 1), batch.rate)
    )
    word_errors = batch.repeats.summed((errors @ candidates).flatten(0, 1))
    batch.inputs.descend(inputs, word_errors, batch.rate)
    moving_outputs.result()
