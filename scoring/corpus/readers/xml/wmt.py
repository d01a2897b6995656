"""Reads the XML in which WMT has given its test sets since 2021: a source and its references."""

from collections.abc import Iterator

from lxml import etree

from gradatim.scoring.corpus.languages import names_language
from gradatim.scoring.corpus.readers.pairs import MALFORMED, Row
from gradatim.scoring.corpus.readers.references import JOINT
from gradatim.scoring.corpus.readers.text import TextFile
from gradatim.scoring.corpus.readers.xml.elements import elements, readable
from gradatim.scoring.errors import InputError


def wmt_rows(file: TextFile, languages: tuple[str, str]) -> Iterator[Row]:
    seen: set[str] = set()
    any_read = False
    for document in elements(file, "doc"):
        versions = [*document.iterchildren("{*}src"), *document.iterchildren("{*}ref")]
        seen.update(version.get("lang", "") for version in versions)
        sources, targets = (
            [version for version in versions if names_language(version.get("lang", ""), language)]
            for language in languages
        )
        targets = [version for version in targets if version not in sources[:1]]
        # Test suites come without references, and one file may hold several pairs of languages.
        if sources and targets:
            any_read = True
            yield from _document_rows(sources[0], targets)
    if seen and not any_read:
        raise InputError(
            f"{file} has no document in both {' and '.join(languages)}; it holds {sorted(seen)}."
        )


def wmt_documents(file: TextFile) -> Iterator[tuple[int, str]]:
    """Each segment's line, with its document's id."""
    for number, document in enumerate(elements(file, "doc")):
        name = document.get("id") or str(number)
        yield from ((segment.sourceline, name) for _, segment in _segments(document))


def _document_rows(source: etree._Element, targets: list[etree._Element]) -> Iterator[Row]:
    references = [
        {segment.get("id", place): readable(segment) for place, segment in _segments(target)}
        for target in targets
    ]
    for place, segment in _segments(source):
        text, key = readable(segment), segment.get("id", place)
        found = [reference[key] for reference in references if reference.get(key) is not None]
        if text is None or not found:
            yield segment.sourceline, text or "", "", MALFORMED
        else:
            yield segment.sourceline, text, JOINT.join(filter(None, found)), None


def _segments(version: etree._Element) -> Iterator[tuple[int, etree._Element]]:
    return enumerate(version.iter("{*}seg"))
