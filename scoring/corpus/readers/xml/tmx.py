"""Reads pairs from TMX translation memories."""

from collections.abc import Iterator

from lxml import etree

from gradatim.scoring.corpus.languages import find_languages
from gradatim.scoring.corpus.readers.pairs import MALFORMED, Row
from gradatim.scoring.corpus.readers.references import JOINT
from gradatim.scoring.corpus.readers.text import TextFile
from gradatim.scoring.corpus.readers.xml.elements import elements, readable
from gradatim.scoring.errors import InputError

_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"


def tmx_rows(file: TextFile, languages: tuple[str, str]) -> Iterator[Row]:
    seen: set[str] = set()
    any_complete = False
    for unit in elements(file, "tu"):
        codes, variants = _variants(unit, grouped=languages[0] != languages[1])
        places = find_languages(codes, languages)
        if places and None not in variants[places[0]] + variants[places[1]]:
            any_complete = True
            targets = JOINT.join(filter(None, variants[places[1]]))
            for source in variants[places[0]]:
                yield unit.sourceline, source or "", targets, None
        else:
            seen.update(codes)
            texts = (text for texts in variants for text in texts if text)
            yield unit.sourceline, " | ".join(texts), "", MALFORMED
    if seen and not any_complete:
        raise InputError(
            f"{file} has no unit in both {' and '.join(languages)}; it holds {sorted(seen)}."
        )


def _variants(
    unit: etree._Element, grouped: bool
) -> tuple[tuple[str, ...], list[list[str | None]]]:
    """A unit's language codes, and the texts under each. If `grouped`, each code is given once."""
    codes: list[str] = []
    variants: list[list[str | None]] = []
    for segment in unit.iter("{*}seg"):
        variant = segment.getparent()
        code = variant.get(_LANGUAGE) or variant.get("lang", "")
        if grouped and code in codes:
            variants[codes.index(code)].append(readable(segment))
        else:
            codes.append(code)
            variants.append([readable(segment)])
    return tuple(codes), variants
