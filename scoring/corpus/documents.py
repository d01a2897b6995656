"""Finds the document, article or talk that each test pair came from, where the corpus's files say."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import takewhile
from pathlib import Path

import polars as pl

from gradatim.scoring.corpus.other_columns import columns_of_file
from gradatim.scoring.corpus.readers.aligned import documents_of_lines
from gradatim.scoring.corpus.readers.entry import format_of
from gradatim.scoring.corpus.readers.pairs import OTHER
from gradatim.scoring.corpus.readers.sources import Shard, find_shards
from gradatim.scoring.corpus.readers.text import TextFile
from gradatim.scoring.corpus.readers.xml.documents import xml_documents
from gradatim.scoring.corpus.settings import CorpusData, Entry

_COLUMN = re.compile(rf"(?i){OTHER}(article|talk|doc|document)[ _-]?(id|name)?")


def documents_of(pairs: pl.DataFrame, corpus: CorpusData, paths: Mapping[str, Path]) -> pl.Series:
    """Names each test pair's document, or gives null. `pairs` has their `origin` and `line`."""
    part, places = "test" if corpus.test else "train", pairs.select("origin", "line")
    found = [places.clear().with_columns(document=pl.lit(None, pl.String))]
    for number, entry in enumerate(getattr(corpus, part), 1):
        for shard in find_shards(entry, corpus.languages, paths, part):
            origin = str(shard[0])
            lines = places.filter(origin=origin)["line"].implode()
            # Two entries may each have a document called 1.
            name = pl.format("{}: {}", pl.lit(number), pl.col("document").replace("", None))
            found += [
                block.cast({"line": pl.Int64, "document": pl.String})
                .filter(pl.col("line").is_in(lines))
                .select(origin=pl.lit(origin), line="line", document=name)
                for block in _documents(shard, entry, corpus.languages)
            ]
    known = pl.concat(found).unique(places.columns, keep="first")
    return places.join(known, on=places.columns, how="left", maintain_order="left")["document"]


def _documents(shard: Shard, entry: Entry, languages: tuple[str, str]) -> Iterable[pl.DataFrame]:
    """Blocks of `line` and `document`."""
    if len(shard) > 1:
        return documents_of_lines(TextFile.of(shard[0], entry.encoding, languages[:1]))
    if format_of(shard[0], entry) == "xml":
        return xml_documents(shard[0], entry, languages)
    return _named_column(columns_of_file(shard[0], entry, languages))


def _named_column(blocks: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    def names(block: pl.DataFrame) -> list[str]:
        kinds = block.schema.items()
        return [name for name, kind in kinds if _COLUMN.fullmatch(name) and not kind.is_nested()]

    return (block.select("line", document=names(block)[0]) for block in takewhile(names, blocks))
