import polars as pl
import pytest

from workflow import scoring_jobs


@pytest.fixture
def score(tmp_path):
    """Runs a scorer on a table with these columns."""

    def run(settings, **columns):
        pl.DataFrame(columns).with_row_index("id").write_parquet(tmp_path / "in.parquet")
        scoring_jobs.score(tmp_path / "in.parquet", tmp_path / "out.parquet", settings)
        return pl.read_parquet(tmp_path / "out.parquet")

    return run
