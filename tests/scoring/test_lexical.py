from math import exp, log, sqrt

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gradatim.scoring.curriculum.sentences import Sentences
from gradatim.scoring.models import word_alignment
from gradatim.scoring.scorers.lexical import Lexical

sentences = st.lists(st.integers(0, 3), max_size=5)


def by_the_book(ratios, source, target):
    """Each side's ratios, and the links, a word at a time."""
    near = [
        [
            exp(-4 * abs((i + 0.5) / len(source) - (j + 0.5) / len(target)))
            for j in range(len(target))
        ]
        for i in range(len(source))
    ]
    near, found = np.array(near), ratios[np.ix_(source, target)]
    of_source = [0.1 + 0.9 * np.average(found[i], weights=near[i]) for i in range(len(source))]
    of_target = [
        0.1 + 0.9 * np.average(found[:, j], weights=near[:, j]) for j in range(len(target))
    ]
    links = np.zeros_like(ratios)
    for (i, j), weight in np.ndenumerate(near * found * sqrt(near.size) / near.sum()):
        links[source[i], target[j]] += weight / sqrt(of_source[i] * of_target[j])
    return [-np.log(side).mean() for side in (of_source, of_target)], links


@given(st.lists(st.tuples(sentences, sentences), min_size=1, max_size=20))
def test_batches_give_what_one_pair_at_a_time_does(pairs):
    counts = np.arange(16, dtype=np.float32).reshape(4, 4) ** 2
    ratios = counts * counts.sum() / np.outer(counts.sum(1) + 2, counts.sum(0) + 2)
    aligner = word_alignment.Aligner((4, 4))
    aligner.learn(counts)
    expected = [by_the_book(ratios, *pair) if all(pair) else ([log(10)] * 2, 0) for pair in pairs]
    sides = [Sentences.from_lists(side) for side in zip(*pairs, strict=True)]
    assert aligner.costs(*sides) == pytest.approx(np.array([c for c, _ in expected]).T, abs=1e-5)
    assert aligner.expected_links(*sides) == pytest.approx(sum(n for _, n in expected), abs=1e-4)


def test_false_pairs_are_the_hardest(score, demo_pairs):
    sources, targets = map(list, zip(*demo_pairs, strict=True))
    targets[:100] = targets[99::-1]
    scores = score(Lexical(), source=sources, target=targets)
    assert (scores.top_k(100, by="difficulty")["id"] < 100).sum() >= 90


def test_a_cut_target_leaves_the_source_unexplained(score, demo_pairs):
    sources, targets = map(list, zip(*demo_pairs, strict=True))
    sources[0] = " ".join(sources[:3])
    cut = score(Lexical(), source=sources, target=targets).row(0, named=True)
    assert cut["difficulty"] - 0.5 > cut["source_score"] > cut["target_score"]


def test_case_and_order_change_no_score(score, demo_pairs):
    sources, targets = map(list, zip(*demo_pairs, strict=True))
    plain = score(Lexical(sample=1000), source=sources, target=targets)["difficulty"]
    backward = score(Lexical(sample=1000), source=sources[::-1], target=targets[::-1])["difficulty"]
    assert backward.reverse().to_numpy() == pytest.approx(plain.to_numpy(), abs=1e-5)
    shouted = score(Lexical(), source=[*sources, sources[0].upper()], target=[*targets, targets[0]])
    assert shouted["difficulty"][-1] == pytest.approx(shouted["difficulty"][0], abs=1e-5)


@pytest.mark.parametrize(
    "source, target",
    [(["un"], ["one"]), (["", " "], ["", "a"]), (["a " * 100_000, "a"], ["b " * 100_000, "b"])],
    ids=["one pair", "empty", "huge"],
)
def test_odd_corpora_get_finite_scores(score, source, target):
    scores = score(Lexical(), source=source, target=target)["difficulty"]
    assert len(scores) == len(source) and scores.is_finite().all()
