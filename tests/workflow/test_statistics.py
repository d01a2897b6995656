import numpy as np
import pytest
import sacrebleu
from scipy.stats import ttest_rel

from gradatim.train.evaluation import significance
from gradatim.train.evaluation.metrics import Bleu
from gradatim.train.evaluation.significance import bleu_of, compare, judge

BASELINE = [40.0, 41.0, 39.5]


@pytest.mark.parametrize(
    "curriculum, outcome",
    [
        ([42.0, 43.2, 41.4], "better"),
        ([38.0, 39.1, 37.3], "worse"),
        ([41.0, 41.1, 40.0], "no detectable difference"),
    ],
)
def test_without_test_error_the_interval_is_scipys_paired_one(curriculum, outcome):
    verdict = judge(BASELINE, curriculum, test_error=0)
    assert verdict.outcome == outcome
    assert verdict.interval == pytest.approx(
        tuple(ttest_rel(curriculum, BASELINE).confidence_interval())
    )


def test_seeds_that_agree_still_leave_the_test_sets_error():
    verdict = judge(BASELINE, [each + 0.5 for each in BASELINE], test_error=1)
    assert verdict.interval == pytest.approx((0.5 - 1.959964, 0.5 + 1.959964))


def test_equal_scores_and_single_seeds_claim_nothing():
    assert judge(BASELINE, BASELINE, 0).outcome == "no detectable difference"
    single = judge([10.0], [50.0], 0.1)
    assert (single.outcome, single.difference, single.interval) == ("one seed", 40, None)


def test_sentences_counts_add_up_to_sacrebleu(demo_pairs):
    references = [target for _, target in demo_pairs[:200]]
    hypotheses = [line.replace("the", "a")[: number % 70] for number, line in enumerate(references)]
    rows = Bleu(references, "en").by_sentence(hypotheses)
    summed = np.sum([row["counts"] for row in rows], axis=0)
    assert bleu_of(summed) == pytest.approx(sacrebleu.corpus_bleu(hypotheses, [references]).score)


def simulated_arms(random, effect, seed_spread, sentence_spread):
    """Three seeds an arm on 100 sentences. A seed, and an arm on each sentence, has its own luck."""
    lengths, ease = random.integers(5, 25, 100), random.normal(0, 1, 100)
    totals = np.broadcast_to(lengths[:, None] - np.arange(4), (3, 100, 4))
    for gain in (0, effect):
        luck = random.normal(0, seed_spread, (3, 1)) + random.normal(0, sentence_spread, 100)
        chances = 1 / (1 + np.exp(-(1 + ease + gain + luck)))
        matches = random.binomial(totals, chances[..., None] ** np.arange(1, 5))
        yield np.concatenate([totals[..., :1], totals[..., :1], matches, totals], axis=2)


@pytest.mark.parametrize(
    "spreads", [(0.2, 0), (0.05, 0.4), (0, 0.8)], ids=["seeds", "both", "sentences"]
)
def test_calibration(monkeypatch, spreads):
    monkeypatch.setattr(significance, "RESAMPLES", 50)
    random = np.random.default_rng(1)

    def outcomes(effect, trials):
        return [compare(*simulated_arms(random, effect, *spreads)).outcome for _ in range(trials)]

    # A true rate of 5% gives more than 27 of 400 one time in twenty.
    assert 400 - outcomes(0, 400).count("no detectable difference") <= 27
    assert outcomes(1.5, 40).count("better") >= 38
