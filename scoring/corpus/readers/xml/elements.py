"""Streams the elements of an XML file, and gives their readable text."""

import re
from collections.abc import Iterator

from lxml import etree

from gradatim.scoring.corpus.readers.text import INVALID, TextFile
from gradatim.scoring.errors import InputError

# XML forbids control characters, even as references, but translation tools write them.
_CONTROLS = bytes(set(range(32)) - set(b"\t\n\r\x0b\x0c"))
_BREAKS_AS_SPACES = bytes.maketrans(b"\x0b\x0c", b"  ")
_CONTROL_REFERENCE = re.compile(rb"&#(?:x0*(1?[0-9a-fA-F])|0*([12]?\d|3[01]));")
_DECLARATION = re.compile(rb"\A\s*<\?xml\b[^>]*>")
# XML forbids INVALID too, so another character stands in for it while the file is parsed.
_PARSABLE_INVALID = "\ufdd1"
_FEED_BYTES = 1 << 16

# These hold the original document's formatting codes, not its text.
_PAIRED_CODES = frozenset({"bpt", "ept", "bx", "ex", "sc", "ec", "it", "sm", "em"})
_LONE_CODES = frozenset({"ph", "x", "ut", "cp"})
_BREAK_TYPE = re.compile(r"(?i)(x-|xlf:)?(lb|pb|cb|br|tab|break|linebreak)$")
_BREAK_CODE = re.compile(
    r"(?i)</?(w:)?(br|p|li|td|div|tab)\b|\\(n|r|t|line|par|tab)\b|&nbsp;|^\s+$"
)
_FORMATTING_CODE = re.compile(r"(?i)</?(b|i|u|em|strong|span|font|cf|sub|sup)\b|^\{\\|^\}$")
_PLACEHOLDER = "\ufdd3"
# An unexplained code between two words of an alphabet must have kept them apart.
_BETWEEN_WORDS = re.compile(
    rf"(?<=[\w.,;:!?])(?<![\u0e00-\u109f\u3000-\u9fff]){_PLACEHOLDER}+(?=\w)"
)


def elements(file: TextFile, *names: str) -> Iterator[etree._Element]:
    """Yields each element of these names, with its ancestors, and then frees it."""
    parser = etree.XMLPullParser(
        tag=[f"{{*}}{name}" for name in names], resolve_entities=False, no_network=True
    )

    def parsed() -> Iterator[etree._Element]:
        for _, element in parser.read_events():
            yield element
            element.clear()
            for finished in (element, *element.iterancestors()):
                while finished.getprevious() is not None and finished.getparent() is not None:
                    del finished.getparent()[0]

    try:
        for chunk in _legal_chunks(file):
            for start in range(0, len(chunk), _FEED_BYTES):
                parser.feed(chunk[start : start + _FEED_BYTES])
                yield from parsed()
        parser.close()
        yield from parsed()
    except etree.XMLSyntaxError as error:
        raise InputError(f"{file} is not well-formed XML: {error}") from error


def _legal_chunks(file: TextFile) -> Iterator[bytes]:
    rest = b""
    for number, text in enumerate(file.chunks()):
        chunk = rest + text.replace(INVALID, _PARSABLE_INVALID).encode()
        if number == 0:  # whatever encoding it declares, this is UTF-8 by now
            chunk = _DECLARATION.sub(b"", chunk)
        cut = chunk.rfind(b"&", -12)  # a reference may run on in the next chunk
        chunk, rest = (chunk, b"") if cut < 0 else (chunk[:cut], chunk[cut:])
        yield _legal(chunk)
    yield _legal(rest)


def _legal(chunk: bytes) -> bytes:
    def character(reference: re.Match[bytes]) -> bytes:
        code = int(reference[1], 16) if reference[1] else int(reference[2])
        return reference[0] if code in b"\t\n\r" else bytes([code])

    return _CONTROL_REFERENCE.sub(character, chunk).translate(_BREAKS_AS_SPACES, _CONTROLS)


def local_name(element: etree._Element) -> str:
    """The name without its namespace. A comment has none."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def readable(element: etree._Element) -> str | None:
    """The text without formatting codes, or None if an unresolved entity hides part of it."""
    text = _with_placeholders(element) if len(element) else element.text or ""
    if text is None:
        return None
    if _PLACEHOLDER in text:
        text = _BETWEEN_WORDS.sub(" ", text).replace(_PLACEHOLDER, "")
    return text.replace(_PARSABLE_INVALID, INVALID)


def _with_placeholders(element: etree._Element) -> str | None:
    text: str = element.text or ""
    for child in element:
        if child.tag is etree.Entity:
            return None
        name = local_name(child)
        if name in _PAIRED_CODES or name in _LONE_CODES:
            text += _stands_for(child, name)
        elif name:
            if (inner := _with_placeholders(child)) is None:
                return None
            text += inner
        text += child.tail or ""
    return text


def _stands_for(code: etree._Element, name: str) -> str:
    types = (code.get(key, "") for key in ("type", "ctype", "subType"))
    content = code.text or code.get("equiv-text") or code.get("equiv") or ""
    if any(map(_BREAK_TYPE.match, types)) or _BREAK_CODE.search(content):
        return " "
    return _PLACEHOLDER if name in _LONE_CODES and not _FORMATTING_CODE.search(content) else ""
