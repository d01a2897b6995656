from math import log
from typing import Literal

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gradatim.scoring.errors import InputError
from gradatim.scoring.scorers import base
from gradatim.scoring.scorers.file import File
from gradatim.scoring.scorers.length import Length
from gradatim.scoring.scorers.random import Random
from gradatim.scoring.scorers.rarity import Rarity
from gradatim.scoring.scorers.registry import scorer_kinds
from gradatim.scoring.storage.files import write_json
from gradatim.scoring.text.word_counts import count_words
from gradatim.scoring.text.words import words


@pytest.mark.parametrize(
    "text, expected",
    [
        ("L'Été 2024, déjà?!", ["l", "'", "été", "2024", ",", "déjà", "?", "!"]),
        ("我有3个iPad。", ["我", "有", "3", "个", "ipad", "。"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("ไทย", ["ไ", "ท", "ย"]),
        ("<s> a_b", ["<", "s", ">", "a", "_", "b"]),
        (" ", []),
    ],
)
def test_words(score, text, expected):
    assert pl.select(words(pl.lit(text))).item().to_list() == expected
    assert score(Length(), source=[text], target=["x"])["difficulty"][0] == len(expected)


@given(st.lists(st.text(max_size=12) | st.text("aé1İ 猫ー.\u0301\u00a0", max_size=12), min_size=1))
def test_counting_words_agrees_with_listing_them(texts):
    listed = pl.select(words(pl.lit(pl.Series(texts)))).to_series()
    assert count_words(pl.Series(texts)).to_list() == listed.list.len().to_list()


@pytest.mark.parametrize(
    "side, expected", [("source", [3, 1]), ("target", [2, 0]), ("both", [5, 1])]
)
def test_length_by_side(score, side, expected):
    table = score(Length(side=side), source=["Un chat.", "Oui"], target=["A cat", ""])
    assert table["difficulty"].to_list() == expected
    assert table.select("source_score", "target_score").rows() == [(3, 2), (1, 0)]


def test_rarity_against_written_out_values(score):
    text = {"source": ["a B", "", "A a c"], "target": ["x", "x", "x y"]}
    a, other = log(5 / 3), log(5)
    summed = score(Rarity(), **text)
    assert summed["difficulty"].to_list() == pytest.approx([a + other, 0, 2 * a + other])
    assert summed["target_score"].to_list() == pytest.approx(
        [log(4 / 3), log(4 / 3), log(4 / 3) + log(4)]
    )
    mean = score(Rarity(reduce="mean"), **text)
    assert mean["difficulty"].to_list() == pytest.approx([(a + other) / 2, 0, (2 * a + other) / 3])


def test_a_new_scorer_is_one_class(score, monkeypatch):
    monkeypatch.setattr(base, "KINDS", kinds := dict(scorer_kinds()))

    class Commas(base.SideScorer):
        kind: Literal["commas"] = "commas"

        def sentence_scorer(self, text):
            return lambda sentences: sentences.str.count_matches(",")

    table = score(
        kinds["commas"](side="both"), shards=2, source=["a, b, c", "d"], target=["e, f", "g"]
    )
    assert table.drop("id").rows() == [(3, 2, 1), (0, 0, 0)]


def test_scores_by_piece(score):
    pieces = {"source_ids": [[7, 9], [7, 7, 7]], "target_ids": [[5], [5]]}
    assert score(Length(unit="piece"), **pieces)["difficulty"].to_list() == [2, 3]
    rarities = score(Rarity(unit="piece"), **pieces)["difficulty"].to_list()
    assert rarities == pytest.approx([log(5 / 4) + log(5), 3 * log(5 / 4)])


def test_the_same_words_in_another_order_tie_exactly(score):
    sources = ["a b c d e f", "f e d c b a", "a a b", "c c c c d", "e"]
    difficulty = score(Rarity(), source=sources, target=sources)["difficulty"]
    assert difficulty[0] == difficulty[1]


@pytest.mark.parametrize(
    "content, message",
    [
        ("1\n2\n", "has 2 scores, but .* 3 pairs"),
        ("1\n2,5\n3\n", "line 2: '2,5'"),
        ("1\n\n3\n", "line 2: ''"),
    ],
)
def test_imported_scores_that_do_not_fit_are_refused(score, write, tmp_path, content, message):
    write_json(tmp_path / "summary.json", {"read_by_part": {"train": 3}})
    with pytest.raises(InputError, match=message):
        score(File(path=write("scores.txt", content)), source=["a", "b"])


def test_imported_parquet_is_checked_and_put_in_order(score, tmp_path):
    theirs = File(path=str(tmp_path / "theirs.parquet"))
    pl.DataFrame({"id": [1, 0], "difficulty": [0.5, 2.0]}).write_parquet(theirs.path)
    assert score(theirs, source=["a", "b"]).rows() == [(0, 2.0), (1, 0.5)]
    with pytest.raises(InputError, match=r"theirs\.parquet: 1 ids are missing"):
        score(theirs, source=["a", "b", "c"])


def test_random_is_uniform_seeded_and_blind_to_order(score):
    sources = [f"s{number}" for number in range(2000)]
    first = score(Random(), source=sources, target=sources)["difficulty"]
    assert [first.quantile(share) for share in (0.1, 0.5, 0.9)] == pytest.approx(
        [0.1, 0.5, 0.9], abs=0.04
    )
    backwards = score(Random(), source=sources[::-1], target=sources[::-1])["difficulty"]
    assert first.equals(backwards.reverse())
    assert not first.equals(score(Random(seed=2), source=sources, target=sources)["difficulty"])
