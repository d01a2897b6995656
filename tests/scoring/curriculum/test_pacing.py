import pytest

from gradatim.scoring.curriculum.pacing import Pacing, curriculum_length, first_reach
from gradatim.scoring.curriculum.sampler import admitted_rows
from gradatim.scoring.errors import InputError


@pytest.mark.parametrize("power, quarter", [(1, 0.2575), (2, 0.500075), (3, 0.629961)])
def test_competence(power, quarter):
    pacing = Pacing(power, initial=0.01, steps=100)
    assert [pacing.competence(step) for step in (0, 100, 500)] == [0.01, 1, 1]
    assert pacing.competence(25) == pytest.approx(quarter, abs=1e-6)


def test_the_default_is_the_baseline():
    assert [Pacing().competence(step) for step in (0, 1, 9)] == [1, 1, 1]


def test_t_is_where_the_baseline_reaches_nine_tenths_of_its_final_bleu():
    assert curriculum_length([100, 200, 300, 400], [10, 30, 42, 40]) == 250


def test_t_is_half_the_run_if_the_baseline_learned_nothing():
    assert curriculum_length([100, 200, 300, 400], [0.3, 0, 0, 0.1]) == 200


def test_a_goal_that_is_never_reached():
    assert first_reach([1, 2], [5, 6], 7) is None


@pytest.mark.parametrize(
    "name, initial, expected",
    [
        ("linear-to-80", 0.2, [0.2, 0.35, 0.8, 0.8]),
        ("sqrt-to-50", 0.1, [0.1, 0.07**0.5, 0.5, 0.5]),
        ("root-1-5-to-64", 0.04, [0.04, 0.134 ** (2 / 3), 0.64, 0.64]),
        ("keep-70", 0.01, [0.7] * 4),
        ("sqrt-to-70", 1, [0.7] * 4),
    ],
)
def test_a_pacing_that_stops_short(name, initial, expected):
    pacing = Pacing.named(name, initial, steps=100)
    assert [pacing.competence(step) for step in (0, 25, 100, 500)] == pytest.approx(expected)


@pytest.mark.parametrize(
    "name",
    [
        "keep",
        "keep-0",
        "keep-100",
        "norm-to-80",
        "root-3-to-80-to-70",
        "shrink-to-0",
        "steps-1",
        "root-0",
        "root-0-0-to-80",
    ],
)
def test_a_bad_share_is_refused(name):
    with pytest.raises(InputError, match="from 1 to 99"):
        Pacing.named(name, 0.01, steps=100)


@pytest.mark.parametrize(
    "name, expected",
    [
        ("shrink-to-4", [1, 0.04**0.24, 0.04**0.25, 0.2, 0.04**0.99, 0.04, 0.04]),
        ("steps-5", [0.2, 0.2, 0.4, 0.6, 0.8, 1, 1]),
        ("root-0-5", [0.01, 0.316**2, 0.325**2, 0.55**2, 0.991**2, 1, 1]),
        ("root-0-5-to-25", [0.01, 0.196**2, 0.04, 0.09, 0.496**2, 0.25, 0.25]),
    ],
)
def test_shrinking_steps_and_powers_below_one(name, expected):
    pacing = Pacing.named(name, 0.01, steps=100)
    found = [pacing.competence(step) for step in (0, 24, 25, 50, 99, 100, 500)]
    assert found == pytest.approx(expected)


@pytest.mark.parametrize("bins", [3, 7, 10, 100])
def test_each_step_admits_exactly_one_more_bin(bins):
    windows = Pacing.named(f"steps-{bins}", 0.01, steps=bins - 1).windows()
    admitted = [len(admitted_rows(9 * bins, *windows(step))) for step in range(bins)]
    assert admitted == list(range(9, 9 * bins + 1, 9))
