"""Versioned files that appear whole or not at all."""

import glob
import json
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gradatim.scoring.errors import InputError

FORMAT_VERSION = 1
SIDES = ("source", "target")
BLOCK_ROWS = 50_000  # of a table, in memory at a time


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yields a scratch path that takes the name `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    for left_by_a_kill in path.parent.glob(f".{glob.escape(path.name)}.*.tmp"):
        left_by_a_kill.unlink(missing_ok=True)
    scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.tmp")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def damaged(path: Path, error: Exception | str) -> InputError:
    cause = str(error).partition("\n")[0]
    return InputError(f"{path} is damaged or cut short. Delete it to have it rebuilt. ({cause})")


def versioned(content: Mapping[str, Any]) -> dict[str, Any]:
    return {"format": FORMAT_VERSION, **content}


def check_version(content: Mapping[str, Any], path: Path) -> None:
    if content.get("format") != FORMAT_VERSION:
        raise InputError(
            f"{path} has format {content.get('format')}, and this gradatim reads format "
            f"{FORMAT_VERSION}. Upgrade gradatim."
        )


def parquet_metadata(about: Mapping[str, Any] | None = None) -> dict[str, str]:
    return {"gradatim": json.dumps(versioned(about or {}))}


def write_text(path: Path, text: str) -> None:
    with atomic_path(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    text = json.dumps(versioned(content), indent=1, ensure_ascii=False, allow_nan=False)
    write_text(path, text + "\n")


def read_json(path: Path) -> dict[str, Any]:
    try:
        content: dict[str, Any] = json.loads(path.read_text(encoding="utf-8"))
    except ValueError as error:
        raise damaged(path, error) from error
    check_version(content, path)
    return content
