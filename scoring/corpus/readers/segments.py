"""Reads the `<seg>` elements of WIT3 XML and WMT SGML."""

import re
from collections.abc import Iterator

import polars as pl

from gradatim.scoring.corpus.readers.pairs import in_blocks
from gradatim.scoring.corpus.readers.references import JOINT
from gradatim.scoring.corpus.readers.text import TextFile
from gradatim.scoring.errors import InputError

_STARTS_SEGMENTS = re.compile(
    r"(?i)\s*<(\?xml|!doctype|mteval|(src|ref|tst)set|doc\b[^>]*>\s*(<p>\s*)?<seg)\b"
)
_SEGMENT = re.compile(
    r"(?i)<doc\b([^>]*)>"
    r"|<seg\b([^>]*)(?:(?<=/)>|>((?:[^<]++|<(?!/?seg\b))*+)(</seg\s*>|))"  # attributes, text, end
)
_IDENTIFIER = re.compile(r"""(?i)\b(?:doc)?id\s*=\s*["']?([^"'\s>]+)""")
Segment = tuple[str, str, int, str]


def has_segments(file: TextFile) -> bool:
    return bool(_STARTS_SEGMENTS.match(file.head))


def segments_of(file: TextFile) -> list[Segment]:
    """Each segment's document, id, line and text. SGML holds bare `&`, so no XML parser will do."""
    text = file.whole("<seg>s")
    if re.search(r"<src\s", text):
        raise InputError(f"{file} holds a source and its references. Name it once, under `file`.")
    segments = []
    document, line, counted = "", 1, 0
    for match in _SEGMENT.finditer(text):
        line += text.count("\n", counted, match.start())
        counted = match.start()
        found = _IDENTIFIER.search(match[1] or match[2] or "")
        identifier = found[1] if found else ""
        if match[1] is not None:
            document = identifier
        elif match[4] == "":
            raise InputError(f"{file}, line {line:,}: this <seg> is never closed.")
        else:
            segments.append((document, identifier, line, (match[3] or "").strip()))
    if not segments:
        raise InputError(f"{file} holds no <seg>. TMX and XLIFF go under `file`.")
    return segments


def _with_references_joined(segments: list[Segment]) -> list[Segment]:
    """NIST's reference files repeat each document, once for each translator."""
    joined: dict[tuple[str, str], Segment] = {}
    for document, identifier, line, text in segments:
        if not identifier:
            return segments
        if earlier := joined.get((document, identifier)):
            line, text = earlier[2], earlier[3] + JOINT + text
        joined[document, identifier] = document, identifier, line, text
    return list(joined.values())


def read_segments(source: TextFile, target: TextFile) -> Iterator[pl.DataFrame]:
    left, right = segments_of(source), segments_of(target)
    if len(right) > len(left):
        right = _with_references_joined(right)
    if len(left) != len(right):
        raise InputError(f"{source} has {len(left):,} segments but {target} has {len(right):,}.")
    by_key = {segment[:2]: segment for segment in right}
    if len(by_key) == len(right) and by_key.keys() == {segment[:2] for segment in left}:
        right = [by_key[segment[:2]] for segment in left]
    for one, other in zip(left, right, strict=True):
        if one[:2] != other[:2]:
            raise InputError(
                f"{source} and {target} are out of step: segment '{one[1]}' of document '{one[0]}' "
                f"(line {one[2]:,}) stands against segment '{other[1]}' of document '{other[0]}'."
            )
    return in_blocks(
        (one[2], one[3], other[3], None) for one, other in zip(left, right, strict=True)
    )
