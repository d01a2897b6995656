"""gradatim's pacing for any PyTorch DataLoader."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import torch
from numpy.typing import NDArray

from gradatim.scoring.curriculum.own_pacing import WindowFunction, checked_windows
from gradatim.scoring.curriculum.pacing import INITIAL_COMPETENCE, Pacing
from gradatim.scoring.curriculum.sampler import Sampler
from gradatim.scoring.curriculum.sentences import Rows
from gradatim.scoring.errors import InputError
from gradatim.scoring.storage.provenance import check_intact


class PacedBatches(torch.utils.data.Sampler[list[int]]):
    """A `batch_sampler` of which one pass is the whole run: updates `start` to `steps`.

    Every rank draws the same update and takes its own share, as `accumulation` batches. A DataLoader's
    workers read ahead, so the sampler cannot know what was trained on: to resume, pass the updates
    done as `start`.
    """

    def __init__(
        self,
        scores: str | PathLike[str],
        *,
        batch_size: int,
        steps: int,
        curriculum_steps: int,
        pacing: str | WindowFunction = "sqrt",
        initial: float = INITIAL_COMPETENCE,
        seed: int = 1,
        start: int = 0,
        accumulation: int = 1,
        index: Literal["row", "id"] = "row",
        lengths: Sequence[int] | NDArray[np.integer] | None = None,
        rank: int | None = None,
        world_size: int | None = None,
    ) -> None:
        in_group = torch.distributed.is_available() and torch.distributed.is_initialized()
        if rank is None:
            rank = torch.distributed.get_rank() if in_group else 0
        if world_size is None:
            world_size = torch.distributed.get_world_size() if in_group else 1
        if min(batch_size, curriculum_steps, accumulation) < 1 or not 0 <= start <= steps:
            raise InputError(
                "`batch_size`, `curriculum_steps` and `accumulation` must be 1 or more, and `start` "
                "from 0 to `steps`."
            )
        if not 0 <= rank < world_size:
            raise InputError(f"there is no rank {rank} in a `world_size` of {world_size}.")
        self._windows = (
            Pacing.for_export(pacing, initial, curriculum_steps).windows()
            if isinstance(pacing, str)
            else checked_windows(pacing, curriculum_steps)
        )
        self._indices = _easiest_first(scores, index)
        self._sizes: Callable[[Rows], Rows] = np.ones_like
        if lengths is not None:
            self._sizes = _sizes(lengths, self._indices).take
        self._batch, self._seed = batch_size * world_size * accumulation, seed
        self._accumulation, self._is_finished = accumulation, False
        self._start, self._steps, self._rank, self._world_size = start, steps, rank, world_size

    def __len__(self) -> int:
        return (self._steps - self._start) * self._accumulation

    def __iter__(self) -> Iterator[list[int]]:
        if self._is_finished:
            raise InputError(
                "these PacedBatches have served their whole run, and a second pass would start the "
                "curriculum again. If your trainer accumulates gradients, give `accumulation`. "
                "Otherwise raise `steps`, or make new PacedBatches for a new run."
            )
        shares = self._world_size * self._accumulation
        sampler = Sampler(len(self._indices), self._windows, self._batch, self._seed, self._sizes)
        for draw in islice(sampler, self._start, self._steps):
            # A rank with an empty batch would leave the others waiting for its gradient.
            rows = np.resize(draw.rows, max(len(draw.rows), shares))
            for share in range(self._rank, shares, self._world_size):
                yield self._indices[rows[share::shares]].tolist()
        self._is_finished = True


def _easiest_first(scores: str | PathLike[str], index: str) -> NDArray[np.int64]:
    if index not in ("row", "id"):
        raise InputError(f"`index` must be row or id, not {index!r}.")
    check_intact(Path(scores))
    try:
        table = pq.ParquetFile(scores, page_checksum_verification=True).read(["id", "percentile"])
        order = np.argsort(table["percentile"].to_numpy(), kind="stable")
        return order if index == "row" else table["id"].to_numpy()[order]
    except (pa.ArrowInvalid, KeyError) as error:
        raise InputError(
            f"{scores} is not a table of `id` and `percentile`, such as data/fren/scores/rarity.parquet."
        ) from error


def _sizes(
    lengths: Sequence[int] | NDArray[np.integer], indices: NDArray[np.int64]
) -> NDArray[np.int64]:
    if len(lengths) <= indices.max():
        raise InputError(f"{len(lengths):,} `lengths` do not reach item {indices.max():,}.")
    return np.asarray(lengths, dtype=np.int64)[indices].clip(min=1)
