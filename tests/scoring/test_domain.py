"""`domain`, on a made-up corpus in which one document in ten is about another topic."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.stats import mannwhitneyu

import gradatim
from gradatim.scoring.models.domain_classifier import DomainClassifier
from gradatim.scoring.scorers.domain import Domain
from gradatim.scoring.scorers.domain.neighbours import with_neighbours
from gradatim.scoring.text.hashed_ngrams import hashed_ngrams, word_hashes
from gradatim.scoring.text.words import words

IS_INSIDE = np.arange(3000) // 30 % 10 == 3


def sentences(is_inside, seed):
    """Six words each. A quarter are of the sentence's topic, so some sentences have none."""
    random, shape = np.random.default_rng(seed), (len(is_inside), 6)
    topics = (random.random(shape) < 0.25) * (1 + is_inside[:, None])
    numbers = 100 * topics + random.integers(40, size=shape)
    return pl.DataFrame(
        {
            "source": ["".join(chr(0x4E00 + number) for number in row) for row in numbers],
            "target": [" ".join(f"w{number}" for number in row) for row in numbers],
        }
    )


PAIRS = sentences(IS_INSIDE, seed=1)


@pytest.fixture
def sample(write, tmp_path):
    for side in sentences(np.ones(100, bool), seed=2):
        write(side.name, "\n".join(side) + "\n")
    return {side: tmp_path / side for side in ("source", "target")}


def area(scores, is_inside=IS_INSIDE):
    others, own = (scores["difficulty"].filter(mask) for mask in (~is_inside, is_inside))
    return mannwhitneyu(others, own).statistic / len(others) / len(own)


@pytest.mark.parametrize("sides", [["source"], ["target"], ["source", "target"]])
def test_the_samples_topic_is_easiest_and_neighbours_help(sample, sides):
    given = {side: sample[side] for side in sides}
    alone = area(gradatim.score(PAIRS, "domain", sample=given, neighbours=False))
    assert 0.9 < alone < 0.99 < area(gradatim.score(PAIRS, "domain", sample=given))


def test_a_shuffled_corpus_borrows_nothing(sample):
    shuffled = PAIRS.sample(fraction=1, shuffle=True, seed=1)
    alone = gradatim.score(shuffled, "domain", sample=sample, neighbours=False)
    assert gradatim.score(shuffled, "domain", sample=sample).equals(alone)


def test_a_fit_needs_no_sample_later_and_has_learned_the_other_side(sample, tmp_path):
    given = {"source": sample["source"]}
    expected = gradatim.score(PAIRS, "domain", sample=given)
    saved = gradatim.fit(PAIRS, "domain", tmp_path / "fit", sample=given)
    sample["source"].unlink()
    assert gradatim.score(PAIRS, saved).equals(expected)
    is_inside = np.random.default_rng(3).random(400) < 0.5
    no_source = sentences(is_inside, seed=3).with_columns(source=pl.lit(""))
    assert area(gradatim.score(no_source, saved), is_inside) > 0.9


def test_blocks_and_shards_change_no_score(score, sample, monkeypatch):
    monkeypatch.setattr("gradatim.scoring.scorers.domain.scoring.MOST_FITTED", 1500)
    whole = score(Domain(sample=sample), **PAIRS.to_dict())
    assert area(whole) > 0.99
    monkeypatch.setattr("gradatim.scoring.storage.tables.BLOCK_ROWS", 130)
    assert score(Domain(sample=sample), shards=3, **PAIRS.to_dict()).equals(whole)


def test_one_pair_can_be_scored(sample):
    assert gradatim.score(PAIRS[:1], "domain", sample=sample)["difficulty"].is_finite().all()


@pytest.mark.parametrize(
    "content, message",
    [("w1 w2 w3\n", "its words are the target's"), ("\n \n", "is empty"), ("да\n", "no word")],
)
def test_a_sample_that_cannot_help_is_refused(write, tmp_path, content, message):
    write("sample", content)
    with pytest.raises(gradatim.InputError, match=message):
        gradatim.score(PAIRS, "domain", sample={"source": tmp_path / "sample"})


def test_the_classifier_against_written_out_values(monkeypatch):
    monkeypatch.setattr("gradatim.scoring.models.domain_classifier.ROUNDS", 0)
    corpus, sample = ({"source": csr_array(rows)} for rows in ([[6.0, 0], [2, 8]], [[4.0, 0]]))
    # Each word is expected twice in the sample, so both counts get 2 x 2 + 0.5 more.
    first, second, weight = np.log(6.5 / 8.5), np.log(6.5 / 4.5), np.log(1 + 8 / 9)
    sums, lengths = np.array([6 * first, 2 * first + 8 * second]), np.array([6, 10])
    found = DomainClassifier.self_trained(sample, corpus, np.asarray).distances(corpus)
    assert found == pytest.approx(sums * weight / (lengths * weight + 100))


def test_a_score_moves_nine_tenths_of_the_way_to_neighbours_that_predict_it():
    scores = np.repeat([-1.0, 1.0], 500)
    scores[[250, 750]] = 0
    assert with_neighbours(scores)[[100, 250, 750]] == pytest.approx([-1, -0.9, 0.9])


@given(st.lists(st.text("abAB é.,1猫のก\u0301\u00a0\x00😀", max_size=8), max_size=6))
def test_hashed_words_are_the_usual_words(texts):
    sentences = pl.Series(texts, dtype=pl.String)
    expected = sentences.to_frame().select(words(pl.first())).to_series().to_list()
    hashes, offsets = word_hashes(sentences)
    assert np.diff(offsets).tolist() == list(map(len, expected))
    alone = pl.Series([word for each in expected for word in each], dtype=pl.String)
    assert hashes.tolist() == word_hashes(alone)[0].tolist()


def test_different_words_and_orders_have_different_ngrams():
    rows = hashed_ngrams(pl.Series(["", "ab ba", "ba ab", "AB  ba", ""])).toarray()
    assert rows.sum(1).tolist() == [0, 4, 4, 4, 0] and rows.max() == 1
    assert (rows[1] @ rows[2], rows[1] @ rows[3]) == (2, 4)


def test_a_word_processors_marks_are_the_plain_ones():
    texts = ['l\'eau - "là"...', "l’eau – « là »…", "lʼeau — “là”…", "l eau , là"]
    rows = hashed_ngrams(pl.Series(texts)).toarray()
    assert (rows == rows[0]).all(axis=1).tolist() == [True, True, True, False]


@pytest.mark.parametrize("kind", ["domain", "kenlm"])
def test_a_sample_in_its_languages_code_page_scores_as_in_utf8(tmp_path, kind):
    if kind == "kenlm":
        pytest.importorskip("kenlm")
    animals = {"Кошка": "cat", "Собака": "dog", "Лошадь": "horse", "Птица": "bird"}
    places = {"дома": "at home", "в саду": "in the garden", "у реки": "by the river"}
    rows = [
        (f"{who} спит {where}.", f"The {animals[who]} sleeps {places[where]}.")
        for who in animals
        for where in places
    ]
    pairs, found = pl.DataFrame(rows, ["source", "target"], orient="row"), []
    for encoding in ("utf-8", "cp1251"):
        path = tmp_path / encoding
        path.write_text("\n".join(pairs["source"][:3]), encoding=encoding)
        given = {"sample": {"source": path}} if kind == "domain" else {"in_domain": str(path)}
        found.append(gradatim.score(pairs, kind, languages=("ru", "en"), **given))
    assert found[0].equals(found[1])
