"""Carries a table's further columns, such as URLs or scores, to the pairs that were read from it.

They are read in a pass of their own, so that no other stage holds them.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from gradatim.scoring.corpus.fetch.archives import Source
from gradatim.scoring.corpus.readers.arrow import PairColumns, opened_batches
from gradatim.scoring.corpus.readers.entry import format_of, read_one_file
from gradatim.scoring.corpus.readers.pairs import OTHER
from gradatim.scoring.corpus.readers.records import NESTED, other_fields
from gradatim.scoring.corpus.readers.sources import find_shards
from gradatim.scoring.corpus.readers.text import TextFile
from gradatim.scoring.corpus.settings import CorpusData, Entry
from gradatim.scoring.storage.external_sort import spill_in
from gradatim.scoring.storage.files import BLOCK_ROWS

_PLACE = ["origin", "line"]


@contextmanager
def other_columns(
    corpus: CorpusData, paths: Mapping[str, Path], scratch: Path
) -> Iterator[Callable[[pl.DataFrame], pl.DataFrame]]:
    """Yields a function that adds the columns to a block of pairs. A name that is taken gets `_input`."""
    with spill_in(scratch) as spill:
        stored, empty = [], pl.DataFrame(schema={"origin": pl.String, "line": pl.Int64})
        for block in _blocks(corpus, paths):
            origin, lines = block["origin"][0], block["line"]
            stored.append((origin, lines[0], lines[-1], spill.put(block)))
            empty = pl.concat([empty, block.clear()], how="diagonal_relaxed")

        def added(pairs: pl.DataFrame) -> pl.DataFrame:
            spans = pairs.group_by("origin").agg(first=pl.min("line"), last=pl.max("line")).rows()
            near = (
                spill.get(place)
                for origin, first, last, place in stored
                if any(
                    origin == name and first <= end and start <= last for name, start, end in spans
                )
            )
            others = pl.concat([empty, *near], how="diagonal_relaxed").unique(_PLACE)
            joined, taken = pairs.join(others, on=_PLACE, how="left", maintain_order="left"), set()
            for column in joined.columns:
                name = column.removeprefix(OTHER)
                while name in taken:
                    name += "_input"
                taken.add(name)
                joined = joined.rename({column: name})
            return joined

        yield added


def _blocks(corpus: CorpusData, paths: Mapping[str, Path]) -> Iterator[pl.DataFrame]:
    for entry in corpus.train:
        for file, *other_sides in find_shards(entry, corpus.languages, paths, "train"):
            for block in () if other_sides else columns_of_file(file, entry, corpus.languages):
                block = block.select("line", pl.selectors.starts_with(OTHER))
                if block.width == 1:
                    break
                if len(block):
                    yield block.with_columns(origin=pl.lit(str(file)))


def columns_of_file(
    file: Source, entry: Entry, languages: tuple[str, str]
) -> Iterable[pl.DataFrame]:
    """Blocks with `line`, and with any further columns under names that start with OTHER."""
    match format_of(file, entry):
        case "csv" | "xlsx":
            return read_one_file(file, entry, languages)[0]
        case "jsonl":
            return other_fields(TextFile.of(file, entry.encoding, languages), entry, languages)
        case "parquet" | "arrow":
            return _of_arrow_table(file, entry, languages)
    return ()


def _of_arrow_table(
    file: Source, entry: Entry, languages: tuple[str, str]
) -> Iterator[pl.DataFrame]:
    with ExitStack() as stack:
        if format_of(file, entry) == "arrow":
            schema, batches = opened_batches(file, stack)
        else:
            stored = stack.enter_context(file.seekable())
            schema, batches = pq.read_schema(stored), None
        pair = PairColumns(file, schema, entry, languages).paths
        names = [name for name in schema.names if name not in (*pair, NESTED)]
        if batches is None:
            # As dictionaries, so that a long text which the file repeats is never written out.
            folded = [name for name in names if not pa.types.is_nested(schema.field(name).type)]
            table = pq.ParquetFile(stored, read_dictionary=folded, pre_buffer=False)
            batches = table.iter_batches(BLOCK_ROWS, columns=names)
        line = 1
        for batch in batches if names else ():
            block = pl.DataFrame(batch.select(names)).cast({pl.Categorical: pl.String})
            numbers = pl.int_range(line, line := line + len(block))
            yield block.select(pl.all().name.prefix(OTHER), line=numbers)
