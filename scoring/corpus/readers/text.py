"""Text files as blocks of whole lines. Only a line feed ends a line."""

import codecs
import io
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from gradatim.scoring.corpus.fetch.archives import Source
from gradatim.scoring.errors import InputError

# Polars and langcodes are imported where they are used, so that `gradatim compare` starts fast.
if TYPE_CHECKING:
    import polars as pl

LINE_LIMIT = 1_000_000  # bytes of UTF-8
BLOCK_BYTES = 4 << 20
# For the formats that are read whole. Such files hold some thousand sentences.
WHOLE_LIMIT = 250_000_000
# Stands for bytes that the encoding does not allow. U+FFFD would not do: real text holds it.
INVALID = "\uffff"
codecs.register_error("mark-invalid", lambda error: (INVALID, error.end))

_ENCODINGS = ["utf-16", "utf-16-le", "utf-16-be", "cp1252", "mac-roman"]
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
    def of(cls, source: Source, encoding: str | None, languages: tuple[str, ...]) -> TextFile:
        return cls(source, encoding or _encoding(source, languages))

    def __str__(self) -> str:
        return str(self.source)

    def blocks(self) -> Iterator[tuple[int, str]]:
        """Whole lines, each ending in a line feed, with the number of the first."""
        for first, block in self._utf8_blocks():
            yield first, _decoded(block)

    def lines(self) -> Iterator[pl.DataFrame]:
        """Blocks with the columns `line` and `text`."""
        import polars as pl

        for first, block in self._utf8_blocks():
            # The added line keeps Polars from taking text that starts with "x^" for zlib data.
            padded = b"\n" + block
            try:
                lines = pl.read_lines(padded, name="text")
            except pl.exceptions.ComputeError:  # invalid bytes
                lines = pl.read_lines(_decoded(padded).encode(), name="text")
            yield lines[1:].with_columns(line=pl.int_range(first, first + len(lines) - 1))

    @cached_property
    def start(self) -> str:
        """The first block."""
        return next(self.blocks(), (1, ""))[1]

    def chunks(self) -> Iterator[str]:
        """The text in pieces, for formats whose lines mean nothing and may be of any length."""
        decoded = codecs.iterdecode(self._utf8_chunks(), "utf-8", "mark-invalid")
        return (chunk.replace("\ufeff", "") for chunk in decoded)

    @cached_property
    def head(self) -> str:
        """The first chunk."""
        return next(self.chunks(), "")

    def whole(self, kind: str) -> str:
        blocks, size = [], 0
        for _, block in self.blocks():
            blocks.append(block)
            if (size := size + len(block)) > WHOLE_LIMIT:
                raise InputError(
                    f"{self} is over the limit of {WHOLE_LIMIT:,} characters for a file of {kind}. "
                    "Split it, or give its sentences as plain lines."
                )
        return "".join(blocks)

    def _utf8_blocks(self) -> Iterator[tuple[int, bytes]]:
        """Yields blocks of whole lines as bytes, since Python strings would be most of the cost."""
        line, rest, ending = 1, b"", None
        for chunk in self._utf8_chunks():
            # Excel for Mac ends lines with a lone CR. Anywhere else that is part of a sentence.
            ending = ending or (b"\n" if b"\n" in chunk.rstrip(b"\r\n") else b"\r")
            text = rest + (chunk if ending == b"\n" else chunk.replace(ending, b"\n"))
            self._check_line_lengths(text, line)
            cut = text.rfind(b"\n") + 1
            whole, rest = text[:cut], text[cut:]
            if whole:
                yield line, _plain(whole)
                line += whole.count(b"\n")
        if rest:
            yield line, _plain(rest + b"\n")

    def _utf8_chunks(self) -> Iterator[bytes]:
        with self.source.open() as stream:
            if self.encoding == "utf-8":
                yield from iter(lambda: stream.read(BLOCK_BYTES), b"")
            else:
                reader = io.TextIOWrapper(stream, self.encoding, "mark-invalid", newline="")
                yield from iter(lambda: reader.read(BLOCK_BYTES).encode(), b"")

    def _check_line_lengths(self, text: bytes, first_line: int) -> None:
        place = 0
        while len(text) - place > LINE_LIMIT:
            end = text.rfind(b"\n", place, place + LINE_LIMIT + 1)
            if end < 0:
                raise over_limit(str(self), first_line + text.count(b"\n", 0, place))
            place = end + 1


def read_lines(path: Path, languages: tuple[str, ...] = ()) -> Iterator[pl.DataFrame]:
    """A file of single sentences, as blocks of `line` and `text`."""
    blocks = TextFile.of(Source(path, str(path)), None, languages).lines()
    if (first := next(blocks, None)) is None:
        raise InputError(f"{path} is empty.")
    yield first
    yield from blocks


def over_limit(file: str, line: int) -> InputError:
    return InputError(
        f"{file}, line {line:,}, is over the limit of {LINE_LIMIT:,} bytes. "
        "The file must have one sentence a line."
    )


def _decoded(block: bytes) -> str:
    return block.decode(errors="mark-invalid")


def _plain(lines: bytes) -> bytes:
    """Removes byte-order marks and carriage returns, searching first because that is nearly free."""
    if codecs.BOM_UTF8[:1] in lines:
        lines = lines.replace(codecs.BOM_UTF8, b"")
    return lines.replace(b"\r\n", b"\n").replace(b"\r", b" ") if b"\r" in lines else lines


def _encoding(source: Source, languages: tuple[str, ...]) -> str:
    with source.open() as stream:
        sample = stream.read(BLOCK_BYTES)
    # Detectors rule out UTF-8 at one stray byte, and every accent in the file would be garbled.
    intact = sample.decode(errors="ignore")
    valid_bytes = len(intact.encode())
    is_wide = sample.count(b"\0") >= max(2, sample.count(b"\n"))  # UTF-16 has a NUL a line or more
    if not is_wide and len(sample) - valid_bytes <= max(1, valid_bytes - len(intact)):
        return "utf-8"
    import chardet  # slow to import, and most files are UTF-8

    from gradatim.scoring.corpus.languages import base_language

    spoken = {base_language(language) for language in languages}
    pages = [page for page, users in _CODE_PAGES.items() if spoken & set(users.split())]
    found = chardet.detect(sample, max_bytes=BLOCK_BYTES, include_encodings=_ENCODINGS + pages)
    if found["encoding"] is None:
        raise InputError(f"{source} is not a text file. If it is, give its `encoding`.")
    return found["encoding"]
