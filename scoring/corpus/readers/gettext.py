"""Reads pairs from gettext's PO files."""

import re
from collections.abc import Iterator
from itertools import batched

import polars as pl
from babel.messages import Message
from babel.messages.pofile import PoFileError, read_po

from gradatim.scoring.corpus.languages import find_languages, names_language
from gradatim.scoring.corpus.readers.pairs import UNCONFIRMED, Row, in_blocks
from gradatim.scoring.corpus.readers.text import LINE_LIMIT, TextFile, over_limit
from gradatim.scoring.corpus.settings import Entry
from gradatim.scoring.errors import InputError

_LANGUAGE = re.compile(r'(?m)^(?:msgstr )?"Language: *([^\s\\"@.]+)')
_MESSAGE_END = re.compile(r'(?m)^msgstr.*\n(?:\s*".*\n)*+(?!\s*msgstr)')
# Babel would take any last character of a line for its closing quote.
_BROKEN_LINE = re.compile(r'(?m)^[ \t]*+(?!#|$|(msg[\w\[\]]+[ \t]*)?".*"[ \t]*$).*')
# Babel reads a catalogue whole, so it is given a stretch at a time, under a header that lets a
# message have as many plural forms as any language has.
_HEADER = ['msgid ""', r'msgstr "Plural-Forms: nplurals=6; plural=0;\n"', ""]
_STRETCH_MESSAGES = 1000
# Babel refuses a header with a template's blanks in it, so the file's own becomes a plain message.
_OWN_HEADER = re.compile(r'(?m)^msgid ""(?=\s*\nmsgstr)')
_HEADER_ID = "\ufdd0"


def read_gettext(
    file: TextFile, entry: Entry, languages: tuple[str, str]
) -> Iterator[pl.DataFrame]:
    blocks = in_blocks(row for line, message in _messages(file) for row in _rows(line, message))
    if _original_is_source(file, entry, languages):
        return blocks
    return (block.with_columns(source="target", target="source") for block in blocks)


def _original_is_source(file: TextFile, entry: Entry, languages: tuple[str, str]) -> bool:
    if isinstance(entry.columns, tuple) and (places := find_languages(entry.columns, languages)):
        return places[0] < places[1]
    if stated := _LANGUAGE.search(file.start):
        is_translation = [names_language(stated[1], language) for language in languages]
        if not any(is_translation):
            raise InputError(
                f"{file} is a translation into {stated[1]}, but `languages` is {list(languages)}."
            )
    else:  # programs are written in English
        is_translation = [not names_language("en", language) for language in languages]
    if is_translation[0] == is_translation[1]:
        raise InputError(
            f"{file}: cannot tell which language is `msgid` and which `msgstr`. List them in that "
            f"order, as in `columns: [{languages[0]}, {languages[1]}]`."
        )
    return is_translation[1]


def _messages(file: TextFile) -> Iterator[tuple[int, Message]]:
    for stretch in batched(_message_texts(file), _STRETCH_MESSAGES, strict=False):
        messages = _parsed(file, stretch[0][0], "".join(text for _, text in stretch))
        if len(messages) < len(stretch):  # Babel keeps one translation of a repeated `msgid`
            messages = [each for line, text in stretch for each in _parsed(file, line, text)]
        yield from (each for each in messages if each[1].id != _HEADER_ID)


def _parsed(file: TextFile, first_line: int, text: str) -> list[tuple[int, Message]]:
    if broken := _BROKEN_LINE.search(text):
        line = first_line + text.count("\n", 0, broken.start())
        raise InputError(f"{file}, line {line:,}, is not part of a PO message: {broken[0][:60]}")
    offset = first_line - len(_HEADER) - 1
    lines = _OWN_HEADER.sub(f'msgid "{_HEADER_ID}"', text).split("\n")
    try:
        catalogue = read_po([*_HEADER, *lines], ignore_obsolete=True, abort_invalid=True)
    except (PoFileError, ValueError) as error:
        raise InputError(f"{file} cannot be read as a PO file: {error}") from error
    return [(offset + (message.lineno or 0), message) for message in catalogue if message.id]


def _message_texts(file: TextFile) -> Iterator[tuple[int, str]]:
    """Each message with its comments, and the number of its first line."""
    line, rest = 1, ""
    for _, block in file.blocks():
        text, start = rest + block, 0
        # The last message may run on in the next block.
        ends = [found.end() for found in _MESSAGE_END.finditer(text)][:-1]
        for end in ends:
            yield line, text[start:end]
            line, start = line + text.count("\n", start, end), end
        if len(rest := text[start:]) > 4 * LINE_LIMIT:
            raise over_limit(str(file), line)
    yield line, rest


def _rows(line: int, message: Message) -> Iterator[Row]:
    """A pair for the singular and, if it is translated, one for the first plural form."""
    originals, translations = (
        [texts] if isinstance(texts, str) else texts or [""]
        for texts in (message.id, message.string)
    )
    for form, (original, translation) in enumerate(zip(originals, translations, strict=False)):
        if translation or form == 0:
            yield line, original, translation, UNCONFIRMED if message.fuzzy else None
