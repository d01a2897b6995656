"""Reads pairs from XLIFF 1.2 and 2."""

from collections.abc import Iterator
from functools import cache

from lxml import etree

from gradatim.scoring.corpus.languages import find_languages, names_language
from gradatim.scoring.corpus.readers.pairs import MALFORMED, UNCONFIRMED, Row
from gradatim.scoring.corpus.readers.text import TextFile
from gradatim.scoring.corpus.readers.xml.elements import elements, local_name, readable
from gradatim.scoring.errors import InputError

# A target in one of these states is a copy of the source, or a tool's suggestion.
_DRAFT_STATES = {"new", "needs-translation"}


def xliff_rows(file: TextFile, languages: tuple[str, str]) -> Iterator[Row]:
    seen, any_read = set(), False
    for unit in elements(file, "trans-unit", "unit"):
        stated = _stated_languages(unit)
        seen.add(stated)
        places = _places(stated, languages)
        for line, sides, is_draft in _segments(unit):
            texts = [None if side is None else readable(side) for side in sides]
            if places and None not in texts:
                any_read = True
                source, target = (texts[place] or "" for place in places)
                yield line, source, target, UNCONFIRMED if is_draft else None
            else:
                yield line, " | ".join(filter(None, texts)), "", MALFORMED
    if seen and not any_read:
        found = sorted(" to ".join(filter(None, codes)) for codes in seen)
        raise InputError(
            f"{file} has no unit in both {' and '.join(languages)}; it is marked as {found}."
        )


def _stated_languages(unit: etree._Element) -> tuple[str, str]:
    for outer in unit.iterancestors("{*}file", "{*}xliff"):
        if source := outer.get("source-language") or outer.get("srcLang"):
            return source, outer.get("target-language") or outer.get("trgLang", "")
    return "", ""


@cache
def _places(stated: tuple[str, str], languages: tuple[str, str]) -> tuple[int, int] | None:
    if stated[1]:
        return find_languages(stated, languages)
    # The target's language need not be stated.
    if names_language(stated[0], languages[0]):
        return 0, 1
    return (1, 0) if names_language(stated[0], languages[1]) else None


def _segments(unit: etree._Element) -> Iterator[tuple[int, list[etree._Element | None], bool]]:
    """Each segment's line, its source and target elements, and whether the target is a draft."""
    for holder in unit.iterchildren("{*}segment") if local_name(unit) == "unit" else [unit]:
        children = {local_name(child): child for child in holder}
        target = children.get("target")
        is_draft = target is not None and target.get("state") in _DRAFT_STATES
        # Version 1.2 marks the sentences of a paragraph inside both sides.
        sentences = _marked(children.get("seg-source"))
        if sentences and (translations := _marked(target)):
            for key, sentence in sentences.items():
                yield sentence.sourceline, [sentence, translations.get(key)], is_draft
        else:
            yield holder.sourceline, [children.get("source"), target], is_draft


def _marked(side: etree._Element | None) -> dict[str, etree._Element]:
    marks = () if side is None else side.iter("{*}mrk")
    return {mark.get("mid"): mark for mark in marks if mark.get("mtype") == "seg"}
