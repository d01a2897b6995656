"""Picks the reader of an XML file by its root element."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress

import polars as pl

from gradatim.scoring.corpus.fetch.archives import Source
from gradatim.scoring.corpus.readers.pairs import in_blocks
from gradatim.scoring.corpus.readers.text import TextFile
from gradatim.scoring.corpus.readers.xml.tmx import tmx_rows
from gradatim.scoring.corpus.readers.xml.wmt import wmt_documents, wmt_rows
from gradatim.scoring.corpus.readers.xml.xliff import xliff_rows
from gradatim.scoring.corpus.settings import Entry
from gradatim.scoring.errors import InputError

_READERS = {"tmx": tmx_rows, "xliff": xliff_rows, "dataset": wmt_rows}
_ROOT = re.compile(r"(?s)<!--.*?-->|<(?:\w+:)?(\w[\w.-]*)")
# UTF-8 and UTF-16 are told by their bytes, since files are often saved as one and declare the other.
_DECLARED = re.compile(rb"""(?i)<\?xml[^>]*encoding=["'](?!utf)([\w-]+)""")


def read_xml(source: Source, entry: Entry, languages: tuple[str, str]) -> Iterator[pl.DataFrame]:
    file, root = _with_root(source, entry, languages)
    if root not in _READERS:
        raise InputError(
            f"{source} is not TMX, XLIFF or a WMT test set: "
            + (f"its root element is <{root}>. " if root else "it holds no XML. ")
            + "Files that hold one language each go under their language codes."
        )
    return in_blocks(_READERS[root](file, languages))


def xml_documents(source: Source, entry: Entry, languages: tuple[str, str]) -> list[pl.DataFrame]:
    """Blocks of `line` and `document`. Only WMT's test sets have any."""
    file, root = _with_root(source, entry, languages)
    rows = list(wmt_documents(file)) if root == "dataset" else []
    return [pl.DataFrame(rows, {"line": pl.Int64, "document": pl.String}, orient="row")]


def _with_root(
    source: Source, entry: Entry, languages: tuple[str, str]
) -> tuple[TextFile, str | None]:
    file = TextFile.of(source, entry.encoding or _declared_encoding(source), languages)
    return file, next(filter(None, (tag[1] for tag in _ROOT.finditer(file.head))), None)


def _declared_encoding(source: Source) -> str | None:
    with source.open() as stream, suppress(LookupError):
        if declared := _DECLARED.match(stream.read(200)):
            return codecs.lookup(declared[1].decode()).name
    return None
