"""Works through a stream of blocks with only a few in memory."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import polars as pl

# Each thread holds a block, and beyond this many the one that reads and writes is the limit.
MOST_THREADS = 8
# At a time, since the table that finds equal values is larger than they are.
COMPARED_ROWS = 3_000_000


def map_in_threads[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], most: int = MOST_THREADS
) -> Iterator[Result]:
    """Maps `work` over items in threads, in order, with only a few items in memory at a time."""
    workers = min(most, pl.thread_pool_size())
    with ThreadPoolExecutor(workers) as pool:
        yield from pool.map(work, items, buffersize=workers)


def in_slices(values: pl.Series, size: int) -> list[pl.Series]:
    return [values.slice(start, size) for start in range(0, len(values), size)]


def parts_by_hash(hashes: pl.Series) -> Iterator[pl.Series]:
    """Yields masks that cut the rows into parts. Equal hashes are always in the same part."""
    parts = len(hashes) // COMPARED_ROWS + 1
    part_of = (hashes % parts).cast(pl.UInt16)
    return (part_of == part for part in range(parts))


def rechunked(blocks: Iterable[pl.DataFrame], size: int) -> Iterator[pl.DataFrame]:
    """Regroups blocks into ones of `size` rows. If all are empty, it yields one empty block."""
    held, is_first = None, True
    for block in blocks:
        held = block if held is None or held.is_empty() else held.vstack(block)
        while len(held) >= size:
            yield held[:size]
            held, is_first = held[size:], False
    if held is not None and (is_first or len(held)):
        yield held


def compacted(rows: pl.DataFrame) -> pl.DataFrame:
    """Copies rows, since strings filtered from a block keep all of that block's text in memory."""
    return pl.DataFrame(rows.to_arrow())


def summed_counts(counts: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """Adds up blocks of `word` and `count`, in no particular order."""

    def merged(some: list[pl.DataFrame]) -> pl.DataFrame:
        return compacted(pl.concat(some).group_by("word").agg(pl.sum("count")))

    held: list[pl.DataFrame] = []
    for block in counts:
        held.append(block)
        if sum(map(len, held[1:])) > max(len(held[0]), 1_000_000):
            held = [merged(held)]
    return merged(held)
