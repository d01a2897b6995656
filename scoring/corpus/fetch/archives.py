"""Opens input files as byte streams, through compression and archives."""

import bz2
import gzip
import io
import lzma
import re
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from compression import zstd
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath
from tempfile import TemporaryFile
from typing import IO, Any

from gradatim.scoring.errors import InputError, unknown

# Text packs about 3 to 6 times; only a broken or hostile file comes near this.
UNPACKED_RATIO = 200
UNPACKED_ALLOWANCE = 64 << 20

_DECOMPRESSORS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": zstd.open,
}
# Content tells the compression, since browsers and servers unpack files and leave their names.
_SIGNATURES = {
    ".gz": re.compile(rb"\x1f\x8b"),
    ".bz2": re.compile(rb"BZh[1-9](1AY&SY|\x17rE8P\x90)"),
    ".xz": re.compile(rb"\xfd7zXZ\0"),
    ".zst": re.compile(rb"\(\xb5/\xfd|[P-_]\*M\x18"),
}
_TAR_ENDINGS = (".tar", ".tgz", ".tbz2", ".txz", ".tzst", *(f".tar{end}" for end in _DECOMPRESSORS))
_DAMAGE = (
    OSError,
    EOFError,
    zlib.error,
    lzma.LZMAError,
    zstd.ZstdError,
    zipfile.BadZipFile,
    tarfile.TarError,
)


def is_archive(name: str) -> bool:
    return name.lower().endswith((".zip", *_TAR_ENDINGS))


def is_packed(path: Path) -> bool:
    """Whether a file is compressed or an archive."""
    with path.open("rb") as stream:
        return bool(_compression(stream)) or Source(path, str(path)).is_archive()


def compressing(path: Path, name: str) -> IO[bytes]:
    """Opens `path` for writing, through the compression that the ending of `name` calls for."""
    opener = _DECOMPRESSORS.get(PurePosixPath(name.lower()).suffix, open)
    stream: IO[bytes] = opener(path, "wb")
    return stream


def without_secrets(location: str) -> str:
    """A URL without its password or its query, which may hold a token. Other names are unchanged."""
    return re.sub(r"(?i)^(https?://)(?:[^/]*@)?([^?#]*).*", r"\1\2", location)


@dataclass(frozen=True)
class Source:
    """A file, or a member of an archive. `name` is the file as the settings spell it."""

    path: Path
    name: str
    member: str | None = None

    def __str__(self) -> str:
        name = without_secrets(self.name)
        return f"{name}:{self.member}" if self.member else name

    @property
    def extension(self) -> str:
        """The ending that tells the format: `csv` for `Pairs.CSV.gz`."""
        name = PurePosixPath((self.member or self.path.name).lower())
        return (name.with_suffix("") if name.suffix in _DECOMPRESSORS else name).suffix[1:]

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with ExitStack() as stack:
            try:
                stream = self._open_stored(stack)
                if suffix := _compression(stream):
                    stream = stack.enter_context(_DECOMPRESSORS[suffix](stream))
            except (*_DAMAGE, RuntimeError) as error:  # zipfile's word for "needs a password"
                raise _unreadable(self, error) from error
            yield io.BufferedReader(_Guarded(stream, self))

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """Opens the file itself, or an unpacked copy of it, for formats that are read from their end."""
        if self.member is None:
            with self.path.open("rb") as stored:
                if not _compression(stored):
                    yield stored
                    return
        with TemporaryFile() as copy, self.open() as stream:
            shutil.copyfileobj(stream, copy)
            copy.seek(0)
            yield copy

    def is_archive(self) -> bool:
        if self.member or not is_archive(self.path.name):
            return False
        if self.extension != "tar":
            return True
        # `tar` is also a language's code.
        with self.open() as stream:
            header = stream.read(tarfile.BLOCKSIZE)
        return header[257:262] == b"ustar" or b"\0" * 8 in header

    def _open_stored(self, stack: ExitStack) -> IO[bytes]:
        if self.member is None:
            return stack.enter_context(self.path.open("rb"))
        members = _members(self.path, self.name)
        if self.member not in members:
            raise InputError(f"{self.name}: {unknown('member', self.member, members)}")
        member = members[self.member]
        if isinstance(member, zipfile.ZipInfo):
            return stack.enter_context(stack.enter_context(zipfile.ZipFile(self.path)).open(member))
        stream = stack.enter_context(tarfile.open(self.path)).extractfile(member)  # noqa: SIM115
        assert stream is not None, "only regular files are listed"
        return stream

    def members(self) -> list[Source]:
        """The files in this archive, without the litter that macOS adds."""
        return [
            Source(self.path, self.name, name)
            for name in _members(self.path, self.name)
            if not any(part.startswith((".", "__MACOSX")) for part in name.split("/"))
        ]

    def check_unpacked_size(self, size: int) -> None:
        limit = UNPACKED_ALLOWANCE + UNPACKED_RATIO * self.path.stat().st_size
        if size > limit:
            raise InputError(
                f"{self} unpacks to more than {limit >> 20:,} MB, the limit for a file of its size "
                f"({UNPACKED_RATIO} times, plus {UNPACKED_ALLOWANCE >> 20} MB). "
                "If it is sound, unpack it yourself and name the result."
            )


class _Guarded(io.RawIOBase):
    """Enforces the limit on unpacked size, and names the file when its stream is damaged."""

    def __init__(self, stream: IO[bytes], source: Source) -> None:
        self._stream, self._source = stream, source
        self._size = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            count: int = self._stream.readinto(buffer)  # type: ignore[attr-defined]
        except _DAMAGE as error:
            raise _unreadable(self._source, error) from error
        self._size += count
        self._source.check_unpacked_size(self._size)
        return count


def _compression(stream: IO[bytes]) -> str | None:
    start = stream.peek(10)  # type: ignore[attr-defined]
    return next((suffix for suffix, found in _SIGNATURES.items() if found.match(start)), None)


def _unreadable(source: Source, error: Exception) -> InputError:
    return InputError(f"{source} cannot be read, and may be damaged or cut short: {error}")


def _members(path: Path, name: str) -> dict[str, zipfile.ZipInfo | tarfile.TarInfo]:
    status = path.stat()
    return _listing(Source(path, name), status.st_mtime_ns, status.st_size)


@cache
def _listing(archive: Source, *_version: int) -> dict[str, zipfile.ZipInfo | tarfile.TarInfo]:
    """Returns an archive's files by name. It is cached, because listing a compressed tar unpacks it all."""
    members, total = {}, 0
    try:
        for name, size, member in _walk(archive.path):
            place = PurePosixPath(name.replace("\\", "/"))
            if place.is_absolute() or ".." in place.parts:
                raise InputError(f"{archive} is refused: its member '{name}' points outside it.")
            total += size
            archive.check_unpacked_size(total)
            if member:
                members[str(place)] = member
    except _DAMAGE as error:
        raise _unreadable(archive, error) from error
    return members


def _walk(path: Path) -> Iterator[tuple[str, int, zipfile.ZipInfo | tarfile.TarInfo | None]]:
    """Each member's name and size, and its record if it is a regular file."""
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as zipped:
            for info in zipped.infolist():
                yield info.filename, info.file_size, None if info.is_dir() else info
    else:
        with tarfile.open(path) as tarred:
            for member in tarred:
                yield member.name, member.size, member if member.isfile() else None
