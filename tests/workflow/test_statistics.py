import pytest
from scipy.stats import ttest_rel

from workflow.report.statistics import compare

BASELINE = [40.0, 41.0, 39.5]


@pytest.mark.parametrize(
    "curriculum, outcome",
    [
        ([42.0, 43.2, 41.4], "better"),
        ([38.0, 39.1, 37.3], "worse"),
        ([41.0, 41.1, 40.0], "no detectable difference"),
    ],
)
def test_the_interval_is_scipys_paired_one(curriculum, outcome):
    verdict = compare(BASELINE, curriculum)
    assert verdict.outcome == outcome
    assert verdict.interval == pytest.approx(
        tuple(ttest_rel(curriculum, BASELINE).confidence_interval())
    )


def test_equal_scores_and_single_seeds_claim_nothing():
    assert compare(BASELINE, BASELINE).outcome == "no detectable difference"
    single = compare([10.0], [50.0])
    assert (single.outcome, single.difference, single.interval) == ("one seed", 40, None)
