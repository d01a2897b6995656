from copy import copy
from itertools import islice
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gradatim.scoring.curriculum.pacing import Pacing
from gradatim.scoring.curriculum.sampler import Sampler


def draws(lengths, pacing, batch_tokens, steps, seed=1):
    sampler = Sampler(len(lengths), pacing, batch_tokens, seed, np.array(lengths).take)
    return list(islice(sampler, steps))


@given(
    st.lists(st.integers(1, 30), min_size=1, max_size=300),
    st.builds(
        Pacing, st.sampled_from([1, 2, 5]), st.sampled_from([0.01, 0.3, 1]), st.integers(1, 30)
    ),
    st.integers(30, 200),
)
def test_nothing_above_competence_is_served_and_tokens_stay_on_budget(
    lengths, pacing, batch_tokens
):
    total = 0
    for step, draw in enumerate(draws(lengths, pacing, batch_tokens, 25)):
        assert draw.competence == max(pacing.competence(step), 1 / len(lengths))
        assert (draw.rows.max() + 1) / len(lengths) <= draw.competence
        total += sum(lengths[row] for row in draw.rows)
        assert 0 <= total - (step + 1) * batch_tokens < max(lengths)


def test_the_baseline_serves_every_pair_once_a_pass():
    rows = np.concatenate([draw.rows for draw in draws([5] * 1000, Pacing(), 100, 100)])
    assert sorted(rows[:1000]) == sorted(rows[1000:]) == list(range(1000))
    assert list(rows[:1000]) != list(rows[1000:])


def test_draws_are_uniform_over_the_admitted_pairs():
    for draw in draws([1] * 100_000, Pacing(2, 0.01, 20), 2000, 25):
        assert draw.rows.mean() / 100_000 == pytest.approx(draw.competence / 2, rel=0.06)


def test_the_seed_decides_the_order():
    first, again, other = (
        list(draws([3] * 500, Pacing(), 90, 1, seed)[0].rows) for seed in (1, 1, 2)
    )
    assert first == again != other


@given(st.integers(1, 50), st.integers(0, 20))
def test_a_sampler_carries_on_from_anothers_position(pairs, done):
    first, second = (
        Sampler(pairs, Pacing(2, 0.1, 15), 20.5, 1, np.full(pairs, 3).take) for _ in range(2)
    )
    list(islice(first, done))
    second.position = copy(first.position)
    assert all(list(next(first).rows) == list(next(second).rows) for _ in range(10))


@given(st.integers(1, 200), st.integers(1, 30))
def test_a_corpus_of_many_hands_is_served_once_a_pass(pairs, hand):
    with patch("scoring.curriculum.sampler.SHUFFLE_BLOCK_ROWS", hand):
        rows = np.concatenate([draw.rows for draw in draws([1] * pairs, Pacing(), 7, 60)])
    assert sorted(rows[:pairs]) == sorted(rows[pairs : 2 * pairs]) == list(range(pairs))


def test_a_vast_corpus_is_sampled_uniformly_without_being_shuffled_whole():
    pairs = 10**10
    for draw in islice(Sampler(pairs, Pacing(2, 0.01, 20), 3000, 1), 25):
        assert draw.rows.mean() / pairs == pytest.approx(draw.competence / 2, rel=0.06)


def test_a_seed_gives_the_order_that_it_always_gave():
    assert list(next(Sampler(50, Pacing(), 50, 7)).rows) == list(
        np.random.default_rng([7, 0]).permutation(50)
    )
