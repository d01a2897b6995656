import polars as pl
import pytest

from gradatim.scoring.errors import InputError
from gradatim.workflow.cli.show import describe


@pytest.fixture
def scores(tmp_path):
    text = ["moyen", "dur\x1b[2J", "facile"]
    pl.DataFrame({"id": [0, 1, 2], "source": text, "target": list("mhe")}).write_parquet(
        tmp_path / "train.parquet"
    )
    (tmp_path / "scores").mkdir()
    pl.DataFrame({"id": [0, 1, 2], "difficulty": [2.0, 9.0, 1.0]}).write_parquet(
        tmp_path / "scores/x.parquet"
    )
    return tmp_path / "scores/x.parquet"


def test_scores_are_shown_with_their_text(scores):
    shown = " ".join(describe(scores, None, 1).split())
    assert "3 rows" in shown and "difficulty 4 1 1 2 9 9" in shown
    assert shown.endswith(
        "Easiest by difficulty 1.0 facile e Middle by difficulty 2.0 moyen m "
        "Hardest by difficulty 9.0 dur\ufffd[2J h"
    )


def test_text_is_found_by_id_across_blocks(scores, tmp_path, monkeypatch):
    monkeypatch.setattr("gradatim.workflow.cli.show.BLOCK_ROWS", 2)
    text = {"id": [0, 3, 4, 8, 9], "source": list("abcde"), "target": list("ABCDE")}
    pl.DataFrame(text).write_parquet(tmp_path / "train.parquet")
    pl.DataFrame({"id": [9, 5, 3], "difficulty": [1.0, 2.0, 3.0]}).write_parquet(scores)
    assert " ".join(describe(scores, None, 1).split()).endswith(
        "Easiest by difficulty 1.0 e E Middle by difficulty 2.0 Hardest by difficulty 3.0 b B"
    )
    assert describe(scores, None, 0).endswith("Hardest by difficulty")


def test_scorers_are_correlated_with_each_other_and_with_length(tmp_path):
    sources = ["a", "a b", "a b c", "a b c d"]
    table = pl.DataFrame(
        {"source": sources, "target": sources, "one": [1, 2, 30, 4], "two": [9, 8, 7, 6]}
    )
    table.with_row_index("id").write_parquet(tmp_path / "t.parquet")
    shown = " ".join(describe(tmp_path / "t.parquet", None, 1).split())
    assert "one 1.000 -0.800 0.800 two -0.800 1.000 -1.000" in shown


def test_mistakes_get_a_message(scores, tmp_path):
    with pytest.raises(InputError, match="Did you mean 'difficulty'"):
        describe(scores, "dificulty", 1)
    with pytest.raises(InputError, match="there is no file"):
        describe(tmp_path / "none.parquet", None, 1)
    scores.write_text("id,difficulty\n")
    with pytest.raises(InputError, match="not a Parquet table"):
        describe(scores, None, 1)
