import pytest

from scoring.errors import InputError
from scoring.scorers import norm
from scoring.scorers.settings import Norm

VECTORS = "3 2\nle 0.6 0.8\nchat 3 4\n. 0 0.5\n"


@pytest.mark.parametrize("saved", [VECTORS, "\ufeff" + VECTORS.replace("\n", " \r\n")])
def test_a_users_vectors_against_written_out_values(score, write, saved):
    sources, path = ["Le chat.", "Le zèbre", ""], write("words.vec", saved)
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
        (None, "more text"),
    ],
)
def test_what_cannot_score_is_refused(score, write, vectors, message):
    with pytest.raises(InputError, match=message):
        score(Norm(vectors=vectors and write("words.vec", vectors)), source=["Guten Tag"])


def test_learned_norms_put_an_unknown_word_last_and_ignore_file_order(
    score, demo_pairs, monkeypatch
):
    monkeypatch.setattr(norm, "WANTED_WORDS", 500_000)
    sources = ["le", "voisins", "zèbre", *(source for source, _ in demo_pairs)]
    found = score(Norm(), source=sources)["difficulty"]
    assert 0 < found[0] != found[1] and max(found[:2]) <= found[2]
    assert found.equals(score(Norm(), source=sources[::-1])["difficulty"].reverse())
