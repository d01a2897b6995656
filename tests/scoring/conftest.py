import polars as pl
import pytest
import torch

from gradatim.scoring.scorers import running


@pytest.fixture
def score(tmp_path):
    """Runs a scorer on a table with these columns, in one job or as `shards` of them."""

    def run(settings, shards=None, **columns):
        pl.DataFrame(columns).with_row_index("id").write_parquet(tmp_path / "in.parquet")
        job = tmp_path / "in.parquet", tmp_path / "out.parquet", settings
        if shards:
            fitted, tables = tmp_path / "fitted", [tmp_path / f"{n}.parquet" for n in range(shards)]
            running.fit(*job, fitted)
            for number, table in enumerate(tables, 1):
                running.score_shard(*job, fitted, number, shards, table)
            running.score(*job, fitted, tables)
        else:
            running.score(*job)
        return pl.read_parquet(tmp_path / "out.parquet")

    return run


@pytest.fixture
def cramp(monkeypatch):
    """Makes a network run out of memory on larger batches, and lists the sizes that it refused."""

    def limit(network, most_rows):
        forward, refused = network.forward, []

        def cramped(self, input_ids, **options):
            if len(input_ids) > most_rows:
                refused.append(len(input_ids))
                raise torch.OutOfMemoryError
            return forward(self, input_ids, **options)

        monkeypatch.setattr(network, "forward", cramped)
        return refused

    return limit
