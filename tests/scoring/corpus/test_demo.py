import re
from collections import Counter


def test_agreement_elision_and_reordering(demo_pairs):
    french, english = (" ".join(side).lower() for side in zip(*demo_pairs, strict=True))
    assert "voitures rouges" in french and "red cars" in english
    assert "petite fille" in french and "petit fille" not in french
    assert "l'ami" in french and not re.search(r"\b(le|la|ne|ma|ce) [aeéiou]", french)
    assert not re.search(r"\ba [aeiou]", english)


def test_lengths_vary_and_word_counts_fall_steeply(demo_pairs):
    lengths = [len(english.split()) for _, english in demo_pairs]
    assert min(lengths) <= 4 and max(lengths) >= 25
    counts = Counter(word for _, english in demo_pairs for word in english.split())
    assert counts["cat"] > 10 * counts["stork"] > 0
