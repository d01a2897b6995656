from math import exp, sqrt

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from gradatim.scoring.curriculum.sentences import Sentences
from gradatim.scoring.models import word_alignment
from gradatim.scoring.scorers.lexical import Lexical

sentences = st.lists(st.integers(0, 3), max_size=5)


def closeness(source, target):
    return np.array(
        [
            [
                exp(-4 * abs((i + 0.5) / len(source) - (j + 0.5) / len(target)))
                for j in range(len(target))
            ]
            for i in range(len(source))
        ]
    )


def links_by_the_book(ratios, source, target):
    near, found = closeness(source, target), ratios[np.ix_(source, target)]
    of_source = [0.1 + 0.9 * np.average(found[i], weights=near[i]) for i in range(len(source))]
    of_target = [
        0.1 + 0.9 * np.average(found[:, j], weights=near[:, j]) for j in range(len(target))
    ]
    links = np.zeros_like(ratios)
    for (i, j), weight in np.ndenumerate(near * found * sqrt(near.size) / near.sum()):
        links[source[i], target[j]] += weight / sqrt(of_source[i] * of_target[j])
    return links


def unmatched_by_the_book(counts, side, other):
    """Word 3 is punctuation."""
    near, matches = closeness(side, other), []
    for i, word in enumerate(side):
        strengths = [
            max(0, counts[word, each] - 0.5)
            / sqrt((counts[word].sum() + 2) * (counts[:, each].sum() + 2))
            for each in other
        ]
        if word != 3 or i == len(side) - 1:
            matches.append(max(near[i] * strengths) ** (1 / 3))
    return 1 - np.mean(matches)


@given(st.lists(st.tuples(sentences, sentences), min_size=1, max_size=20))
@example(
    [(([0, 1, 3] * 12)[:n], ([2, 3, 1, 0] * 9)[:m]) for n, m in [(33, 36), (34, 35), (33, 35)]]
)
def test_batches_give_what_one_pair_at_a_time_does(pairs):
    counts = np.arange(16, dtype=np.float32).reshape(4, 4) ** 2
    ratios = counts * counts.sum() / np.outer(counts.sum(1) + 2, counts.sum(0) + 2)
    aligner = word_alignment.Aligner(np.ones((4, 4), np.float32))
    aligner.learn(counts)
    sides = [Sentences.from_lists(side) for side in zip(*pairs, strict=True)]
    links = sum(links_by_the_book(ratios, *pair) for pair in pairs if all(pair))
    assert aligner.expected_links(*sides) == pytest.approx(links, abs=1e-4)

    expected = [
        [unmatched_by_the_book(counts, *pair), unmatched_by_the_book(counts.T, *pair[::-1])]
        if all(pair)
        else [1, 1]
        for pair in pairs
    ]
    strengths, is_content = word_alignment.link_strengths(counts), [np.arange(4) != 3] * 2
    found = word_alignment.unmatched_shares(strengths, sides, is_content)
    assert pytest.approx(np.array(expected), abs=1e-5) == found.T


def test_false_pairs_are_the_hardest(score, demo_pairs):
    sources, targets = map(list, zip(*demo_pairs, strict=True))
    targets[:100] = targets[99::-1]
    scores = score(Lexical(), source=sources, target=targets)
    assert (scores.top_k(100, by="difficulty")["id"] < 100).sum() >= 90


def test_a_cut_target_leaves_the_source_unexplained(score, demo_pairs):
    sources, targets = map(list, zip(*demo_pairs, strict=True))
    sources[0] = " ".join(sources[:3])
    cut = score(Lexical(), source=sources, target=targets).row(0, named=True)
    assert cut["difficulty"] - 0.1 > cut["source_score"] > cut["target_score"]


def test_a_recurring_list_whose_sides_do_not_match_is_hard(score, demo_pairs):
    tags = [("zinc", "tin"), ("plomb", "lead"), ("cuivre", "copper"), ("fer", "iron")]
    tags += [("laiton", "brass"), ("acier", "steel"), ("argent", "silver"), ("or", "gold")]
    random = np.random.default_rng(1)
    sides = [
        [", ".join(random.permutation(words)[:4]) for _ in range(200)] + list(true)
        for words, true in zip(zip(*tags, strict=True), zip(*demo_pairs, strict=True), strict=True)
    ]
    scores = score(Lexical(), source=sides[0], target=sides[1])["difficulty"]
    assert scores[:200].median() > scores[200:].quantile(0.8)


def test_numbers_that_differ_count_in_any_script(score, demo_pairs):
    sources, targets = map(list, zip(*demo_pairs, strict=True))
    sources += [f"7351 {sources[0]}"] * 3
    targets += [f"{number} {targets[0]}" for number in ("7351", "۷۳۵۱", "7352")]
    same, persian, other = score(Lexical(), source=sources, target=targets)["difficulty"][-3:]
    assert [persian, other] == pytest.approx([same, same + 0.15 * 2 / 3])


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
