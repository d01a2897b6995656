import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from torch.utils.data import DataLoader

from gradatim.scoring.curriculum.loader import PacedBatches
from gradatim.scoring.errors import InputError

PERCENTILES = (np.random.default_rng(0).permutation(1000) + 1) / 1000
RUN = {"batch_size": 8, "steps": 60, "curriculum_steps": 40, "pacing": "linear", "initial": 0.1}


@pytest.fixture
def scores(tmp_path):
    table = pl.DataFrame({"id": 3 * np.arange(1000), "percentile": PERCENTILES})
    table.write_parquet(tmp_path / "scores.parquet")
    return tmp_path / "scores.parquet"


def test_a_data_loader_is_paced_and_resumes(scores):
    def loaded(**options):
        sampler = PacedBatches(scores, **RUN, **options)
        loader = DataLoader(PERCENTILES, batch_sampler=sampler, num_workers=1)
        batches = [batch.tolist() for batch in loader]
        assert len(batches) == len(loader)
        return batches

    batches = loaded()
    assert [len(batch) for batch in batches] == [8] * 60
    assert all(max(batch) <= 0.1 + 0.9 * step / 40 + 1e-9 for step, batch in enumerate(batches))
    assert np.mean(batches[40:]) == pytest.approx(0.5, abs=0.07)
    assert loaded(start=23) == batches[23:] != loaded(start=23, seed=2)


def test_ranks_share_out_what_one_process_would_get(scores):
    ranks = [list(PacedBatches(scores, **RUN, rank=rank, world_size=2)) for rank in (0, 1)]
    alone = PacedBatches(scores, **{**RUN, "batch_size": 16})
    for whole, first, second in zip(alone, *ranks, strict=True):
        assert (whole[::2], whole[1::2]) == (first, second)


def test_the_rank_comes_from_the_process_group(scores, tmp_path):
    program = f"""
import sys, torch.distributed as group
from gradatim.scoring.curriculum.loader import PacedBatches
group.init_process_group("gloo", "file://{tmp_path}/store", rank=int(sys.argv[1]), world_size=2)
print(list(PacedBatches("{scores}", **{RUN})))
group.barrier()
"""
    start = ["env", "GLOO_SOCKET_IFNAME=lo", sys.executable, "-c", program]
    jobs = [subprocess.Popen([*start, rank], stdout=subprocess.PIPE, text=True) for rank in "01"]
    for rank, job in enumerate(jobs):
        expected = list(PacedBatches(scores, **RUN, rank=rank, world_size=2))
        assert str(expected) in job.communicate()[0]


def test_ids_and_batches_of_tokens(scores):
    rows, ids = (next(iter(PacedBatches(scores, **RUN, index=index))) for index in ("row", "id"))
    assert ids == [3 * row for row in rows]
    lengths = np.ceil(PERCENTILES * 20).astype(int)
    batches = list(PacedBatches(scores, **{**RUN, "batch_size": 100}, lengths=lengths))
    assert 6000 <= lengths[np.concatenate(batches)].sum() < 6020
    assert len(batches[0]) > 3 * len(batches[-1])
    assert all(PacedBatches(scores, **RUN, lengths=lengths * 99, rank=3, world_size=4))


@pytest.mark.parametrize(
    "options, message",
    [
        ({"pacing": "perplexity"}, "follows a model"),
        ({"pacing": "sqr"}, "Did you mean 'sqrt'"),
        ({"start": 61}, "`start`"),
        ({"initial": 0}, "`initial`"),
        ({"rank": 2, "world_size": 2}, "no rank 2"),
        ({"lengths": [1] * 1000, "index": "id"}, "do not reach item 2,997"),
    ],
)
def test_mistakes_are_named(scores, options, message):
    with pytest.raises(InputError, match=message):
        PacedBatches(scores, **{**RUN, **options})


def test_raw_scores_are_refused(scores):
    pl.DataFrame({"id": [0], "difficulty": [1.0]}).write_parquet(scores)
    with pytest.raises(InputError, match="not a table of `id` and `percentile`"):
        PacedBatches(scores, **RUN)


def test_an_accumulated_update_is_paced_as_one_large_batch(scores):
    options = {**RUN, "start": 7, "accumulation": 3, "world_size": 2}
    ranks = [PacedBatches(scores, **options, rank=rank) for rank in (0, 1)]
    assert len(ranks[0]) == 3 * 53
    updates = np.hstack([np.reshape(list(rank), (53, 3 * 8)) for rank in ranks])
    whole = PacedBatches(scores, **{**RUN, "batch_size": 48}, start=7)
    assert list(map(sorted, updates)) == list(map(sorted, whole))


def test_a_finished_run_does_not_start_again(scores):
    batches = PacedBatches(scores, **RUN)
    assert next(iter(batches)) == list(batches)[0]  # noqa: RUF015 (a look at one batch is no pass)
    with pytest.raises(InputError, match="give `accumulation`"):
        list(batches)


def test_a_function_may_be_the_pacing(scores):
    def hard_half_first(update, steps):
        return (0.5, 1) if update < steps else (0, 0.5)

    served = PERCENTILES[list(PacedBatches(scores, **{**RUN, "pacing": hard_half_first}))]
    assert served[:40].min() > 0.5 >= served[40:].max()
