"""Records what each result was made from, and checks files against their records.

A result's record lies in `.provenance/` beside it. It holds the job's version and settings, and a
digest of the content of each input and output. So no decision rests on a file's time.
"""

import hashlib
import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from xxhash import xxh3_128

from gradatim.scoring.errors import InputError
from gradatim.scoring.storage.files import damaged, read_json, write_json, write_text

RECORDS = ".provenance"


class FileState(NamedTuple):
    digest: str
    size: int


def value_digest(value: Any) -> str:
    """A short hash of anything that JSON can hold. The order of a dict's keys counts."""
    return hashlib.sha256(json.dumps(value, default=str).encode()).hexdigest()[:16]


def file_digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, xxh3_128).hexdigest()


def files_in(paths: Iterable[Path]) -> list[Path]:
    """Returns these files, with each folder replaced by the files in it that are not hidden."""
    found: list[Path] = []
    for path in paths:
        inside = sorted(path.rglob("[!.]*")) if path.is_dir() else [path]
        found += (each for each in inside if each.is_file() and RECORDS not in each.parts)
    return found


class DigestCache:
    """Remembers each file's digest for as long as the system says that nothing has written to it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def state(self, path: Path, reread: bool = False) -> FileState:
        """Returns a file's digest and size. `reread` reads it anyway, and stops if it differs."""
        entry, identity = self._folder / value_digest(path), _identity(path)
        stored = entry.read_text() if entry.exists() else ""
        known = stored.removeprefix(identity) if stored.startswith(identity) else None
        digest = file_digest(path) if reread or not known else known
        if known and digest != known:
            raise damaged(path, "its content has changed on the disk")
        if not known:
            self._write(path, identity, digest)
        return FileState(digest, path.stat().st_size)

    def set_time(self, path: Path, nanoseconds: int) -> None:
        """Changes a file's time without forgetting its digest."""
        digest = self.state(path).digest
        os.utime(path, ns=(nanoseconds, nanoseconds), follow_symlinks=False)
        self._write(path, _identity(path), digest)

    def _write(self, path: Path, identity: str, digest: str) -> None:
        # Another job may be writing the same entry, and either will do.
        with suppress(FileNotFoundError):
            write_text(self._folder / value_digest(path), identity + digest)


def _identity(path: Path) -> str:
    status = path.stat()
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} "


def write_record(result: Path, record: dict[str, Any]) -> None:
    write_json(_record_path(result), record)


def read_record(result: Path) -> dict[str, Any] | None:
    """The record of a result, or None if it has none that can be read."""
    with suppress(FileNotFoundError, NotADirectoryError, InputError):
        return read_json(_record_path(result))
    return None


def delete_record(result: Path) -> None:
    _record_path(result).unlink(missing_ok=True)


def check_intact(path: Path) -> None:
    """Stops if a file has the size that its record gives, but other content."""
    for result in (path, *path.parents[:2]):  # a folder's record covers the files in it
        for name, state in (read_record(result) or {}).get("outputs", {}).items():
            is_same = Path(name).parts[-2:] == path.absolute().parts[-2:]
            if is_same and state[1] == path.stat().st_size and state[0] != file_digest(path):
                raise damaged(path, "its checksum is not the one that was recorded")


def _record_path(result: Path) -> Path:
    return result.parent / RECORDS / f"{result.name}.record"
