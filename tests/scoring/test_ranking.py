import tempfile
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gradatim.scoring.curriculum import ranking
from gradatim.scoring.curriculum.ranking import rank_scores
from gradatim.scoring.errors import InputError


def ranked(sources, **raw):
    with tempfile.TemporaryDirectory(suffix="[1]") as name:
        train, scores, output = (
            Path(name, f"{table}.parquet") for table in ("train", "raw", "out")
        )
        pl.DataFrame(
            {"id": range(len(sources)), "source": sources, "target": sources}
        ).write_parquet(train)
        pl.DataFrame(raw).write_parquet(scores)
        rank_scores(train, scores, output)
        return pl.read_parquet(output, glob=False)


def test_percentile_is_rank_over_n_in_train_order():
    table = ranked(list("abcd"), id=[3, 2, 1, 0], difficulty=[5, -1, 9, 0])
    assert table.rows() == [(0, 0.0, 0.5), (1, 9.0, 1.0), (2, -1.0, 0.25), (3, 5.0, 0.75)]


@given(st.lists(st.integers(0, 3), min_size=1, max_size=60))
def test_ranks_follow_difficulty_and_ties_ignore_file_order(difficulty):
    count = len(difficulty)
    sources = [f"s{number}" for number in range(count)]
    table = ranked(sources, id=range(count), difficulty=difficulty)
    assert sorted(table["percentile"]) == [rank / count for rank in range(1, count + 1)]
    assert table.sort("percentile")["difficulty"].is_sorted()
    backwards = ranked(sources[::-1], id=range(count), difficulty=difficulty[::-1])
    assert table["percentile"].equals(backwards["percentile"].reverse())


@given(st.lists(st.sampled_from([-1e308, -0.0, 0.0, 1.0, 2.5]), min_size=1, max_size=40))
def test_sorting_in_bands_changes_no_rank(difficulty):
    sources = [f"s{number % 30}" for number in range(len(difficulty))]
    raw = {"id": range(len(sources)), "difficulty": difficulty}
    whole = ranked(sources, **raw)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ranking, "BAND_PAIRS", 7)
        assert ranked(sources, **raw).equals(whole)


@pytest.mark.parametrize(
    "raw, message",
    [
        ({"id": [0, 1], "difficulty": [1.0, 2.0]}, r"1 ids are missing, such as \[2\]"),
        ({"id": [0, 1, 1, 2], "difficulty": [1.0] * 4}, r"are repeated, such as \[1\]"),
        ({"id": [0, 1, 2, 7], "difficulty": [1.0] * 4}, r"not in train.parquet, such as \[7\]"),
        (
            {"id": [0, 1, 2], "difficulty": [1.0, float("nan"), None]},
            "2 ids have no finite difficulty",
        ),
        ({"id": [0, 1, 2], "score": [1.0] * 3}, "`difficulty`"),
    ],
)
def test_faulty_scores_are_refused(raw, message):
    with pytest.raises(InputError, match=message):
        ranked(list("abc"), **raw)
