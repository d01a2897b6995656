import polars as pl
import pytest
import torch

from gradatim.scoring.storage.tables import write_table


@pytest.fixture
def score(tmp_path, score_table):
    """Runs a scorer on a table with these columns, in one job or as `shards` of them."""

    def run(settings, shards=None, **columns):
        shifts = {"shifts": {"source": 0, "target": 0}}
        write_table(pl.DataFrame(columns).with_row_index("id"), tmp_path / "in.parquet", shifts)
        return score_table(tmp_path / "in.parquet", tmp_path / "out.parquet", settings, shards)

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
