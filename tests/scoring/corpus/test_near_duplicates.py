import random

import polars as pl
import pytest

from gradatim.scoring.corpus.near_duplicates import find_near_duplicates
from gradatim.scoring.corpus.signatures import signatures

OFFER = (
    "Book the Hotel Adler in Basel for 120 euros a night and pay when you leave.",
    "Réservez le Hotel Adler à Basel pour 120 euros la nuit et payez en partant.",
)


def found(tmp_path, **parts):
    first = 0
    for part, pairs in parts.items():
        table = pl.DataFrame(pairs, dict.fromkeys(["source", "target"], pl.String), orient="row")
        table.with_row_index("id", first).write_parquet(tmp_path / f"{part}.parquet")
        first += len(pairs)
    find_near_duplicates({part: tmp_path / f"{part}.parquet" for part in parts}, tmp_path / "out")
    return pl.read_parquet(tmp_path / "out").rows()


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("120", "87"),
        lambda text: text.replace("Adler", "Zum Goldenen Stern").replace("Basel", "Sankt Gallen"),
        lambda text: text.lower().replace(".", "!"),
        lambda text: text.replace("night", "week").replace("nuit", "semaine"),
    ],
)
def test_numbers_names_case_and_a_word_make_no_new_pair(tmp_path, change):
    other = ("The train to Basel leaves at 120.", "Le train pour Basel part à 120.")
    pairs = [other, OFFER, tuple(map(change, OFFER))]
    assert found(tmp_path, train=pairs) == [(2, "train", 1, "train")]


def test_held_out_pairs_are_traced_to_train(tmp_path):
    varied = tuple(text.replace("120", "9") for text in OFFER)
    parts = {"train": [("!", "?"), OFFER], "dev": [], "test": [("Yes.", "Oui."), varied, varied]}
    assert found(tmp_path, **parts) == [(3, "test", 1, "train"), (4, "test", 1, "train")]


@pytest.mark.parametrize("shared", [0, 10, 20, 30, 40])
def test_signatures_estimate_the_jaccard_similarity(shared):
    draw = random.Random(shared)

    def sentences():
        words = ["".join(draw.choices("abcdefghij", k=12)) for _ in range(80 - shared)]
        return " ".join(words[:40]), " ".join(words[-40:])

    firsts, seconds = (
        signatures(pl.DataFrame({"source": side, "target": side}))
        for side in zip(*(sentences() for _ in range(200)), strict=True)
    )
    agreed, jaccard = (firsts == seconds).mean(1), shared / (80 - shared)
    assert agreed.mean() == pytest.approx(jaccard, abs=0.02)
    independent_draws = (jaccard * (1 - jaccard) / 64) ** 0.5
    assert agreed.std() <= 0.85 * independent_draws + 0.002


def test_a_signature_depends_on_its_pair_alone(demo_pairs):
    pairs = [
        ("", ""),
        *demo_pairs[:300],
        (" ", ""),
        ("a " * 9000, "b"),
        *demo_pairs[300:600],
        ("", ""),
    ]
    table = pl.DataFrame(pairs, ["source", "target"], orient="row")
    whole = signatures(table).tolist()
    assert whole == signatures(table.reverse()).tolist()[::-1]
    for row in (0, 1, 300, 301, 302, 303, 602, 603):
        assert signatures(table[row]).tolist() == [whole[row]]


def test_stretches_of_any_size_give_the_same_result(tmp_path, demo_pairs, monkeypatch):
    whole = found(tmp_path, train=demo_pairs)
    assert len(whole) > 5
    monkeypatch.setattr("gradatim.scoring.corpus.signatures.MAPPED_ROWS", 701)
    monkeypatch.setattr("gradatim.scoring.corpus.near_duplicates.COMPARED_PAIRS", 50)
    monkeypatch.setattr("gradatim.scoring.corpus.near_duplicates.BLOCK_ROWS", 3)
    assert found(tmp_path, train=demo_pairs) == whole
