import math

import numpy as np
import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from benchmarks.verdicts import World, rates, verdict_from_counts
from gradatim.train.evaluation import bootstrap, ngrams
from gradatim.train.evaluation.bootstrap import SamplingError
from gradatim.train.evaluation.comparison import Evaluation, EvaluationSet, Output
from gradatim.train.evaluation.groups import by_document, linked_sentences
from gradatim.train.evaluation.metrics import Bleu, Chrf, bleus_of
from gradatim.train.evaluation.more_seeds import Forecast, forecast, largest_gain, next_look
from gradatim.train.evaluation.significance import judge
from gradatim.train.evaluation.student import critical_value

BASELINE = [40.0, 41.0, 39.5]
EXACT = SamplingError(0, 0, 1e6)
# Few distinct pieces, so that n-grams match. They cover each rule of the 13a tokeniser.
PIECES = [
    "a",
    "b",
    " ",
    " ",
    " a ",
    "1",
    ".",
    ",",
    "-",
    "(",
    "&amp;",
    "é",
    "猫",
    "😀",
    "\xa0",
    "<skipped>",
]
SENTENCES = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)
ROWS = st.lists(st.tuples(SENTENCES, st.lists(SENTENCES, min_size=1, max_size=3)), min_size=1)


def streams(references):
    most = max(map(len, references))
    return [[each[n] if n < len(each) else None for each in references] for n in range(most)]


@pytest.mark.parametrize("tokeniser", ["13a", "intl", "zh", "char", "none"])
@given(ROWS)
def test_bleu_is_sacrebleus(tokeniser, rows):
    hypotheses, references = zip(*rows, strict=True)
    ours = Bleu([each[0] for each in references], "", tokeniser, [each[1:] for each in references])
    theirs = sacrebleu.BLEU(tokenize=tokeniser)
    expected = theirs.corpus_score(hypotheses, streams(references))
    summed = ours.statistics([hypotheses])[0].sum(0)
    assert summed.tolist() == [
        expected.sys_len,
        expected.ref_len,
        *expected.counts,
        *expected.totals,
    ]
    assert (ours.score(hypotheses), ours.signature) == (expected.score, str(theirs.get_signature()))
    assert bleus_of(summed) == pytest.approx(expected.score)
    first = sacrebleu.sentence_bleu(hypotheses[0], references[0], tokenize=tokeniser).score
    assert bleus_of(ours.statistics([hypotheses]), True)[0, 0] == pytest.approx(first)


@pytest.mark.parametrize("word_orders", [0, 2])
@given(ROWS)
def test_chrf_is_sacrebleus(word_orders, rows):
    hypotheses, references = zip(*rows, strict=True)
    ours = Chrf([each[0] for each in references], [each[1:] for each in references], word_orders)
    theirs = sacrebleu.CHRF(word_order=word_orders)
    assert ours.score(hypotheses) == theirs.corpus_score(hypotheses, streams(references)).score
    assert ours.signature == str(theirs.get_signature())


def test_keys_too_wide_to_pack_are_still_sorted():
    keys, places = ngrams._sorted_together(np.array([2**61, 5]), np.array([0, 7]), 3)
    assert (keys.tolist(), places.tolist()) == ([5, 2**61], [7, 0])


@pytest.mark.parametrize("freedom", [1, 1.5, 2, 3.27, 40, 5000])
def test_critical_values_are_scipys(freedom):
    for rate in (0.05, 0.01, 1e-5):
        assert critical_value(freedom, rate) == pytest.approx(stats.t.isf(rate / 2, freedom), 2e-3)


def test_without_test_error_the_interval_is_the_narrower_of_scipys_two():
    independent, alike = [44.0, 43.1, 44.9], [42.0, 43.05, 41.45]
    welch = stats.ttest_ind(independent, BASELINE, equal_var=False).confidence_interval(0.96)
    paired = stats.ttest_rel(alike, BASELINE).confidence_interval(0.995)
    assert judge(BASELINE, independent, EXACT).interval == pytest.approx(tuple(welch), abs=0.005)
    assert judge(BASELINE, alike, EXACT).interval == pytest.approx(tuple(paired), abs=0.005)
    assert judge(BASELINE, alike, EXACT).outcome == "better"
    assert judge(alike, BASELINE, EXACT).outcome == "worse"
    assert judge(alike, BASELINE, EXACT, higher_is_better=False).outcome == "better"


def test_seeds_that_agree_still_leave_the_test_sets_error():
    verdict = judge([40.0] * 3, [40.5] * 3, SamplingError(1, 0.2, 1e6))
    assert verdict.interval == pytest.approx((0.5 - 2.054, 0.5 + 2.054), abs=1e-3)
    assert judge(BASELINE, BASELINE, EXACT).outcome == "no detectable difference"
    single = judge([10.0], [11.0], SamplingError(0.1, 0.1, 11))
    assert single.interval == pytest.approx((1 - 0.2228, 1 + 0.2228), abs=1e-4)


@pytest.mark.parametrize(
    "world, power",
    [(World(), 80), (World(correlation=0.5), 80), (World((0.3, 1)), 40), (World((3, 3)), 0)],
)
def test_power_and_false_verdicts(world, power):
    found = rates(world, 1500)
    assert found["power"] >= power
    # A true rate of 5% gives more than 5.9% one time in twenty.
    assert found["false"] <= found["false, sequential"] <= 5.9
    assert found["gap 1, sequential"] > found["gap 1"]


@pytest.mark.parametrize("seeds", [2, 5])
def test_false_verdicts_from_other_numbers_of_seeds(seeds):
    world = World((0.3, 2))
    trials = world.draw(np.random.default_rng(0), 3000, gap=0)[..., :seeds].tolist()
    outcomes = [judge(*scores, world.error(seeds)).outcome for scores in trials]
    assert outcomes.count("no detectable difference") >= 0.95 * 3000


def test_documents_must_be_resampled_whole(monkeypatch):
    monkeypatch.setattr(bootstrap, "RESAMPLES", 50)

    def false_verdicts(grouped):
        random = np.random.default_rng(1)
        found = (verdict_from_counts(random, 0, 0, [30] * 10, grouped) for _ in range(150))
        return sum(each.outcome != "no detectable difference" for each in found)

    assert false_verdicts(grouped=True) <= 12 < false_verdicts(grouped=False)


def own_metric_verdict(scores, references):
    outputs = [Output(references, {"own": each}) for each in scores]
    arms = {"a": outputs[: len(scores) // 2], "b": outputs[len(scores) // 2 :]}
    return Evaluation(EvaluationSet(references), arms, with_chrf=False).verdict("a", "b", "own")


def test_the_bootstrap_finds_the_errors_that_were_put_in(demo_pairs):
    references = list(dict.fromkeys(target for _, target in demo_pairs))[:400]
    random = np.random.default_rng(0)
    scores = random.normal(0, 3, (6, 400))
    scores[3:] += random.normal(0, 2, 400)
    verdict = own_metric_verdict(scores, references)
    assert verdict.shared_test_error == pytest.approx(2 / 20, rel=0.2)
    assert verdict.test_error == pytest.approx(math.sqrt(4 + 2 * 9 / 3) / 20, rel=0.1)
    # Four copies of a test set say no more than one.
    copied = own_metric_verdict(np.tile(scores, 4), references * 4)
    assert copied.test_error == pytest.approx(verdict.test_error, rel=0.1)


def test_groups_follow_chains_and_documents():
    sources = ["a", "b", "B", "c", "d", "e", "x"]
    references = [["x"], ["x"], ["y"], ["z"], ["v", "z"], ["", "u"], ["", "t"]]
    linked = linked_sentences(sources, references)
    assert linked.numbers.tolist() == [0, 0, 0, 1, 1, 2, 3]
    assert linked.effective == pytest.approx(49 / 15)
    documents = by_document(linked, ["1", "2", "2", "2", "3", "2", None])
    assert documents.numbers.tolist() == [0, 0, 0, 1, 1, 1, 2]


def test_an_undecided_verdict_plans_its_seeds():
    error = SamplingError(0.3, 0.15, 2000)

    def after(gain, error=error):
        return judge([39.5, 40, 40.5], [gain + 40.5, gain + 39.5, gain + 40], error)

    plan = forecast(after(1), 0.5)
    assert plan.goal == "difference" and 8 <= plan.seeds <= 20
    rounds = -(-plan.seeds // 3)
    more = judge([39.5, 40, 40.5] * rounds, [41.5, 40.5, 41] * rounds, error, is_later_look=True)
    assert more.outcome == "better"
    assert forecast(after(-0.3), 0.5).goal == "no worthwhile gain"
    assert forecast(after(0.6, SamplingError(0.35, 0.3, 2000)), 0.5) == Forecast(
        "difference", None, "test set"
    )
    assert forecast(after(0.42), 0.5).obstacle == "too many seeds"
    assert forecast(after(3), 0.5) is None
    assert [next_look(after(1), 0.5, limit) for limit in (3, 5, 20)] == [None, 5, 6]
    assert largest_gain(after(-1), 0.5) == after(-1).interval[1] < 0.5
    assert next_look(after(-1), 0.5, 20) is next_look(after(3), 0.5, 20) is None
