import gzip

import numpy as np
import polars as pl
import pytest

from gradatim.scoring.curriculum.sentences import Sentences
from gradatim.scoring.errors import InputError
from gradatim.scoring.models.skip_gram import _character_ngrams, _InputRows, word_vectors
from gradatim.scoring.scorers.norm import Norm

VECTORS = "3 2\nle 0.6 0.8\nchat 3 4\n. 0 0.5\n"


@pytest.mark.parametrize(
    "name, saved",
    [
        ("words.vec", VECTORS),
        ("words.vec", "\ufeff" + VECTORS.replace("\n", " \r\n") + "\r\n"),
        ("words.vec", VECTORS.replace("3 2", "4 2") + "le 9 9\n"),
        ("words.vec.gz", gzip.compress(VECTORS.encode())),
    ],
)
def test_a_users_vectors_against_written_out_values(score, write, name, saved):
    sources, path = ["Le chat.", "Le zèbre", ""], write(name, saved)
    sums = score(Norm(vectors=path), source=sources)
    assert sums["difficulty"].to_list() == pytest.approx([6.5, 6, 0])
    means = score(Norm(vectors=path, reduce="mean"), source=sources)
    assert means["difficulty"].to_list() == pytest.approx([6.5 / 3, 3, 0])


@pytest.mark.parametrize(
    "vectors, message",
    [
        (VECTORS, "knows only 0%"),
        (VECTORS[4:], "first line"),
        (VECTORS[:-8], "first line"),
        (VECTORS.replace("0.6", "nan"), "not a number"),
        (VECTORS.replace("3 4", "3"), "line 3, is not a word and 2 numbers"),
        (None, "more text"),
    ],
)
def test_what_cannot_score_is_refused(score, write, vectors, message):
    with pytest.raises(InputError, match=message):
        score(Norm(vectors=vectors and write("words.vec", vectors)), source=["Guten Tag"])


def test_learned_norms_put_an_unknown_word_last_and_ignore_file_order(
    score, demo_pairs, monkeypatch
):
    monkeypatch.setattr("gradatim.scoring.scorers.norm.scoring.WANTED_WORDS", 500_000)
    sources = ["le", "voisins", "zèbre", *(source for source, _ in demo_pairs)]
    found = score(Norm(), source=sources)["difficulty"]
    assert 0 < found[0] != found[1] and max(found[:2]) <= found[2]
    assert found.equals(score(Norm(), source=sources[::-1])["difficulty"].reverse())


def test_skip_gram_gives_topical_words_long_vectors_that_point_alike():
    """Twenty topics of ten words each, and ten more words that go with any topic."""
    random = np.random.default_rng(1)
    topical = 10 * random.integers(20, size=(20_000, 1)) + random.integers(10, size=(20_000, 8))
    text = np.where(random.random(topical.shape) < 1 / 21, 200 + topical % 10, topical)
    words = pl.Series([chr(0x4E00 + number) for number in range(210)])
    vectors = word_vectors(words, Sentences.from_lists(text.tolist()), epochs=20, seed=1)
    norms = np.linalg.norm(vectors, axis=1)
    assert norms[200:].max() < norms[:200].min() < norms.max() < 10
    cosines = (unit := vectors[:200] / norms[:200, None]) @ unit.T - 2 * np.eye(200)
    assert (cosines.argmax(1) // 10 == np.arange(200) // 10).all()


def test_ngrams_of_the_same_words_share_a_row_and_keep_each_words_mean():
    words = pl.Series(["chat", "chaton", "aaaaa", "a"])
    ngrams = _character_ngrams(words)
    rows, table = _InputRows.of(ngrams, np.random.default_rng(1))
    each = (
        2 * np.random.default_rng(1).random((ngrams.pieces.max() + 1, 100), np.float32) - 1
    ) / 100
    expected = [each[some].mean(0) for some in np.split(ngrams.pieces, ngrams.starts[1:])]
    assert rows.bags(np.arange(4)).summed(table).numpy() == pytest.approx(
        np.array(expected), abs=1e-8
    )
    # One for each word, one for what the cats share, and one each for "aaa" and "aaaa", which repeat.
    assert len(table) == 7


@pytest.mark.parametrize("sentence", ["a", "a " * 3000, "ab abc abcd abcde " * 50])
def test_repetitive_text_does_not_make_the_vectors_diverge(score, sentence):
    found = score(Norm(reduce="mean"), source=[sentence] * 100)["difficulty"]
    assert 0 < found[0] < 10


def test_pieces_have_norms_too(score):
    pieces = [[5, 6, 7, number % 9 + 10] for number in range(200)] + [[5], [99]]
    found = score(Norm(unit="piece"), source_ids=pieces)["difficulty"]
    assert 0 < found[-2] <= found[-1]
