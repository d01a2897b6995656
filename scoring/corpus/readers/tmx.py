"""Reads pairs from TMX translation memories."""

from collections.abc import Iterator

import polars as pl
from lxml import etree

from gradatim.scoring.corpus.fetch.archives import Source
from gradatim.scoring.corpus.languages import find_languages
from gradatim.scoring.corpus.readers.pairs import MALFORMED, Row, in_blocks
from gradatim.scoring.corpus.settings import Entry
from gradatim.scoring.errors import InputError

_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
# These hold the original document's formatting codes, not its text.
_CODES = frozenset({"bpt", "ept", "it", "ph", "ut"})


def read_tmx(source: Source, entry: Entry, languages: tuple[str, str]) -> Iterator[pl.DataFrame]:
    return in_blocks(_units(source, entry.encoding, languages))


def _units(source: Source, encoding: str | None, languages: tuple[str, str]) -> Iterator[Row]:
    seen: set[str] = set()
    any_complete = False
    with source.open() as stream:
        units = etree.iterparse(
            stream, tag="{*}tu", resolve_entities=False, no_network=True, encoding=encoding
        )
        try:
            for _, unit in units:
                texts = _variants(unit)
                places = find_languages(tuple(texts), languages)
                found = list(texts.values())
                if places and None not in (pair := (found[places[0]], found[places[1]])):
                    any_complete = True
                    yield unit.sourceline, pair[0] or "", pair[1] or "", None
                else:
                    seen.update(texts)
                    yield unit.sourceline, " | ".join(filter(None, found)), "", MALFORMED
                unit.clear()
                while unit.getprevious() is not None:
                    del unit.getparent()[0]
        except etree.XMLSyntaxError as error:
            raise InputError(f"{source} is not well-formed XML: {error}") from error
    if seen and not any_complete:
        raise InputError(
            f"{source} has no unit in both {' and '.join(languages)}; it holds {sorted(seen)}."
        )


def _variants(unit: etree._Element) -> dict[str, str | None]:
    return {
        segment.getparent().get(_LANGUAGE) or segment.getparent().get("lang", ""): _readable(
            segment
        )
        for segment in unit.iter("{*}seg")
    }


def _readable(element: etree._Element) -> str | None:
    """The text without formatting codes, or None if an unresolved entity hides part of it."""
    text: str = element.text or ""
    for child in element:
        if child.tag is etree.Entity:
            return None
        if isinstance(child.tag, str) and child.tag.rpartition("}")[2] not in _CODES:
            inner = _readable(child)
            if inner is None:
                return None
            text += inner
        text += child.tail or ""
    return text
