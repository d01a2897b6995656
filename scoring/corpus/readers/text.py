"""Text files as blocks of whole lines. Only a line feed ends a line."""

import codecs
import io
from collections.abc import Iterator
from dataclasses import dataclass

import chardet
import polars as pl

from scoring.corpus.archives import Source
from scoring.errors import InputError

LINE_LIMIT = 1_000_000  # characters
BLOCK_CHARACTERS = 4 << 20
# Stands for bytes that the encoding does not allow. U+FFFD would not do: real text holds it.
INVALID = "\uffff"
codecs.register_error("mark-invalid", lambda error: (INVALID, error.end))

_ENCODINGS = ["utf-16", "utf-16-le", "utf-16-be", "cp1252"]
# What Windows saves text as, where that is not cp1252.
_CODE_PAGES = {
    "cp1250": "bs cs hr hu pl ro sk sl sq",
    "cp1251": "be bg mk ru sr uk",
    "cp1253": "el",
    "cp1254": "tr",
    "cp1255": "he",
    "cp1256": "ar fa ur",
    "cp1257": "et lt lv",
    "cp874": "th",
    "cp932": "ja",
    "cp949": "ko",
    "gb18030": "zh",
    "big5": "zh",
}


@dataclass(frozen=True)
class TextFile:
    source: Source
    encoding: str

    @classmethod
    def of(cls, source: Source, encoding: str | None, languages: tuple[str, ...]) -> "TextFile":
        return cls(source, encoding or _encoding(source, languages))

    def __str__(self) -> str:
        return str(self.source)

    def blocks(self) -> Iterator[tuple[int, str]]:
        """Whole lines, each ending in a line feed, with the number of the first."""
        with self.source.open() as stream:
            reader = io.TextIOWrapper(stream, self.encoding, "mark-invalid", newline="")
            line, rest, ending = 1, "", None
            while text := reader.read(BLOCK_CHARACTERS):
                # Excel for Mac ends lines with a lone CR. Anywhere else that is part of a sentence.
                ending = ending or ("\n" if "\n" in text.rstrip("\r\n") else "\r")
                text = rest + text.replace("\ufeff", "").replace(ending, "\n")
                self._check_line_lengths(text, line)
                cut = text.rfind("\n") + 1
                whole, rest = text[:cut], text[cut:]
                if whole:
                    yield (
                        line,
                        whole.replace("\r\n", "\n").replace("\r", " ") if "\r" in whole else whole,
                    )
                    line += whole.count("\n")
            if rest:
                yield line, rest.removesuffix("\r").replace("\r", " ") + "\n"

    def lines(self) -> Iterator[pl.DataFrame]:
        """Blocks with the columns `line` and `text`."""
        for first, text in self.blocks():
            yield split_lines(text, first)

    def start(self) -> str:
        """The first block."""
        return next(self.blocks(), (1, ""))[1]

    def _check_line_lengths(self, text: str, first_line: int) -> None:
        place = 0
        while len(text) - place > LINE_LIMIT:
            end = text.rfind("\n", place, place + LINE_LIMIT + 1)
            if end < 0:
                line = first_line + text.count("\n", 0, place)
                raise InputError(
                    f"{self}, line {line:,}, is over the limit of {LINE_LIMIT:,} characters. "
                    "The file must have one sentence a line."
                )
            place = end + 1


def split_lines(text: str, first_line: int) -> pl.DataFrame:
    lines = pl.Series("text", [text]).str.split("\n")[0][:-1].rename("text")
    return pl.DataFrame({"line": pl.int_range(len(lines), eager=True) + first_line, "text": lines})


def _encoding(source: Source, languages: tuple[str, ...]) -> str:
    with source.open() as stream:
        sample = stream.read(BLOCK_CHARACTERS)
    # Detectors rule out UTF-8 at one stray byte, and every accent in the file would be garbled.
    intact = sample.decode(errors="ignore")
    valid_bytes = len(intact.encode())
    is_wide = sample.count(b"\0") >= max(2, sample.count(b"\n"))  # UTF-16 has a NUL a line or more
    if not is_wide and len(sample) - valid_bytes <= max(1, valid_bytes - len(intact)):
        return "utf-8"
    spoken = {language.partition("-")[0] for language in languages}
    pages = [page for page, users in _CODE_PAGES.items() if spoken & set(users.split())]
    found = chardet.detect(sample, max_bytes=BLOCK_CHARACTERS, include_encodings=_ENCODINGS + pages)
    if found["encoding"] is None:
        raise InputError(f"{source} is not a text file. If it is, give its `encoding`.")
    return found["encoding"]
