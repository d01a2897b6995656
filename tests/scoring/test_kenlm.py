import gzip
import json
import sys
from collections import Counter
from math import log

import numpy as np
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gradatim.scoring.errors import InputError
from gradatim.scoring.models.ngrams import query
from gradatim.scoring.models.ngrams.index import NgramIndex, _sorted_rows
from gradatim.scoring.models.ngrams.kneser_ney import discounts, estimate, write_arpa
from gradatim.scoring.scorers.kenlm import Kenlm
from gradatim.scoring.storage.hashing import text_hashes
from gradatim.scoring.text.tokens import Tokenised


@pytest.fixture
def arpa(tmp_path, kenlm_module):
    def write_model(sentences, order=4):
        index = NgramIndex.of([Tokenised(pl.Series(sentences), "space")], order)
        write_arpa(index, estimate(index, index.counts), tmp_path / "model.arpa")
        return tmp_path / "model.arpa"

    return write_model


@pytest.fixture
def french(demo_pairs):
    return [source for source, _ in demo_pairs]


def test_lmplz_gives_the_same_scores(arpa, real_data, monkeypatch):
    monkeypatch.setattr("gradatim.scoring.models.ngrams.index.BATCH_POSITIONS", 5000)

    def lines(name):
        text = gzip.decompress((real_data / "samples/wmt-plain" / name).read_bytes())
        return [b" ".join(line.split()).decode() for line in text.split(b"\n")[:-1]]

    expected = pl.read_csv(real_data / "oracles/kenlm.tsv", separator="\t")["log10_probability"]
    model = query.load(arpa(lines("newstest2013.en.gz")))
    found = [model.score(line) for line in lines("newstest2014-deen.en.gz")[:300]]
    assert found == pytest.approx(expected.to_list(), abs=0.01)


def test_a_bigram_model_against_written_out_values(arpa):
    model = query.load(arpa(["a b", "a"], order=2))
    # With fallback discounts. Distinct predecessors: a 1, b 1, </s> 2; half the mass is shared by 4.
    a, b, end, unknown = 0.5 / 4 + 1 / 8, 0.5 / 4 + 1 / 8, 1 / 4 + 1 / 8, 1 / 8
    assert 10 ** model.score("a b") == pytest.approx(
        (1 / 2 + a / 2) * (1 / 4 + b / 2) * (1 / 2 + end / 2)
    )
    assert 10 ** model.score("z") == pytest.approx(unknown / 2 * end)


def test_discounts():
    counts = np.array([1] * 10 + [2] * 5 + [3] * 3 + [4] * 2 + [0, 9])
    assert discounts(counts) == pytest.approx((0.5, 1.1, 3 - 4 / 3))
    assert discounts(np.array([1, 1, 3])) is None


texts = st.lists(
    st.lists(st.sampled_from("abcde"), max_size=6).map(" ".join), min_size=1, max_size=30
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(texts, st.integers(2, 5), st.lists(st.sampled_from("abcz"), max_size=4))
def test_every_context_sums_to_one(arpa, sentences, order, context):
    model = query.load(arpa(sentences, order))
    vocabulary = {*" ".join(sentences).split(), "</s>", "never-seen"}
    scores = [
        list(model.full_scores(" ".join([*context, word]), eos=False))[-1][0] for word in vocabulary
    ]
    assert sum(10**value for value in scores) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("sample, order", [(10**6, 2), (10**6, 4), (10**6, 6), (400, 4)])
def test_a_fold_is_scored_as_kenlm_would_by_a_model_of_the_others(
    arpa, french, score, sample, order
):
    sentences = pl.Series(french[:900] + french[:100] + ["", "zèbre", "Le gnou voit"])
    scorer = Kenlm(unit="space", order=order, folds=3, sample=sample)
    costs = score(scorer, source=sentences)["difficulty"]
    hashes = text_hashes(sentences, "n-gram folds", 1)
    used = hashes <= np.sort(hashes)[:sample].max()
    for fold in range(3):
        rows = np.where(used, hashes % 3, 0) == fold
        model = query.load(arpa(sentences.filter(used & ~rows), order))
        expected = [-log(10) * model.score(sentence) for sentence in sentences.filter(rows)]
        assert costs.filter(rows).to_list() == pytest.approx(expected, abs=1e-3)


@given(texts, st.integers(2, 6))
def test_the_index_counts_each_padded_ngram(sentences, order):
    series = pl.Series(sentences)
    index = NgramIndex.of([Tokenised(some, "word") for some in (series[:2], series[2:])], order)
    padded = [["<s>"] * (order - 1) + text.split() + ["</s>"] for text in sentences]
    expected = Counter(
        tuple(words[start : start + order])
        for words in padded
        for start in range(len(words) - order + 1)
    )
    ngrams = zip(*index.spell(order, np.arange(1, len(index.counts))), strict=True)
    assert sorted(zip(ngrams, index.counts[1:], strict=True)) == sorted(expected.items())


def test_wide_rows_are_sorted_in_several_passes():
    columns = list(np.random.default_rng(1).choice(np.uint32([0, 7, 2**31]), (5, 500)))
    rows, is_new = _sorted_rows(columns)
    assert rows.tolist() == np.lexsort(columns).tolist()
    assert is_new.sum() == len(set(zip(*columns, strict=True)))


def test_copies_do_not_make_a_sentence_easy(score, french):
    odd = "Pas mange zèbre le ne."
    once = score(Kenlm(), source=[odd, *french])["difficulty"]
    often = score(Kenlm(), source=[odd] * 50 + [odd.upper()] * 50 + french)["difficulty"]
    assert often[0] == pytest.approx(once[0])
    assert (
        once[0] > score(Kenlm(), source=["Le chat ne trouve pas.", *french])["difficulty"][0] + 20
    )


@pytest.mark.parametrize("unit", ["word", "space"])
def test_symbols_are_text_and_fallback_discounts_are_recorded(score, tmp_path, unit):
    sources = [f"<s> {word} </s>  <unk> \0 " for word in "abcdefgh"]
    table = score(
        Kenlm(unit=unit, side="both", reduce="mean"), source=sources, target=list("abcdefgh")
    )
    assert table["difficulty"].is_between(0.1, 20).all()
    assert table["difficulty"].equals(table["source_score"] + table["target_score"])
    about = json.loads(pl.read_parquet_metadata(tmp_path / "out.parquet")["gradatim"])["scorer"]
    assert (about["unit"], about["order"]) == (unit, 4)
    assert 4 in about["fallback_discounts"]["source"]


def test_pieces(score):
    pieces = [[5, 6, 7, number % 9 + 10] for number in range(60)] + [[7, 6, 5, 10]]
    assert score(Kenlm(unit="piece"), source_ids=pieces)["difficulty"].arg_max() == 60


def test_one_distinct_sentence_cannot_be_cross_fitted(score):
    with pytest.raises(InputError, match="more distinct sentences"):
        score(Kenlm(), source=["Oui."] * 9)


def test_a_users_own_model(score, arpa, french, write, kenlm_module):
    path = str(arpa(french[:2000]))
    table = score(Kenlm(model=path, unit="space"), source=french[2000:2050])
    model = kenlm_module.Model(path)
    assert table["difficulty"].to_list() == pytest.approx(
        [-log(10) * model.score(line) for line in french[2000:2050]]
    )
    with pytest.raises(InputError, match="knows only 0% of the words"):
        score(Kenlm(model=path), source=["Ganz andere Sprache"])
    with pytest.raises(InputError, match="not an ARPA or binary"):
        score(Kenlm(model=write("bad.arpa", "Hello\n")), source=["Oui."])


def test_sentences_like_the_in_domain_text_are_easiest(score, french, write, kenlm_module):
    domain = write("domain.txt", "\n".join(line for line in french[1000:] if " pas" in line))
    table = score(Kenlm(in_domain=domain, reduce="mean"), source=french[:1000])
    negated = pl.Series([" pas" in line for line in french[:1000]])
    assert negated.gather(table["difficulty"].arg_sort().head(50)).mean() > 2 * negated.mean()


def test_without_the_kenlm_module_only_what_needs_it_is_refused(score, french, monkeypatch):
    monkeypatch.setitem(sys.modules, "kenlm", None)
    assert score(Kenlm(), source=french[:200])["difficulty"].min() > 0
    for scorer in (Kenlm(sample=199), Kenlm(model="a.arpa"), Kenlm(in_domain="a.txt")):
        with pytest.raises(InputError, match=r"^[^\n]* on Python 3.14.$"):
            score(scorer, source=french[:200])
