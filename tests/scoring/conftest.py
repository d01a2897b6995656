import polars as pl
import pytest

from workflow import scoring_jobs


@pytest.fixture
def score(tmp_path):
    """Runs a scorer on a table with these columns, in one job or as `shards` of them."""

    def run(settings, shards=None, **columns):
        pl.DataFrame(columns).with_row_index("id").write_parquet(tmp_path / "in.parquet")
        job = tmp_path / "in.parquet", tmp_path / "out.parquet", settings
        if shards:
            fitted, tables = tmp_path / "fitted", [tmp_path / f"{n}.parquet" for n in range(shards)]
            scoring_jobs.fit(*job, fitted)
            for number, table in enumerate(tables, 1):
                scoring_jobs.score_shard(*job, fitted, number, shards, table)
            scoring_jobs.score(*job, fitted, tables)
        else:
            scoring_jobs.score(*job)
        return pl.read_parquet(tmp_path / "out.parquet")

    return run
