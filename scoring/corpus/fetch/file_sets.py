"""Finds the files that a folder or a pattern such as `train-*.parquet` stands for."""

import re
from pathlib import Path

from gradatim.scoring.errors import InputError

# Notes, and what Hugging Face's `save_to_disk` keeps beside the data.
NOT_DATA = re.compile(
    r"(?i)(^|/)([._]|readme|licen[cs]e)[^/]*$|(^|/)(\.|__MACOSX)"
    r"|(^|/)(state\.json|dataset_(dict|infos?)\.json|cache-\w+\.arrow)$"
)
_WILDCARD = re.compile(r"[*?\[]")
_PART_NAMES = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["dev", "val", "valid", "validation"], "dev"),
    "test": "test",
}


def is_file_set(path: Path) -> bool:
    """Whether a path is a folder or a pattern. Brackets in the name of a real file are no pattern."""
    return path.is_dir() or (not path.exists() and bool(_WILDCARD.search(str(path))))


def files_of(path: Path, part: str) -> list[Path]:
    """The files to read, in order. Of a folder that holds several splits, only those of `part`."""
    if not is_file_set(path):
        return [path]
    root = set_root(path)
    pattern = "**/*" if root == path else str(path.relative_to(root))
    found = (file.relative_to(root) for file in root.glob(pattern) if file.is_file())
    names = sorted((name for name in found if not NOT_DATA.search(str(name))), key=_natural_order)
    if not names:
        missing = f"data file in {path}" if root == path else f"file {path}"
        raise InputError(f"there is no {missing} (looked in {root.absolute()}).")
    return [root / name for name in (_of_part(names, part, path) if root == path else names)]


def set_root(path: Path) -> Path:
    """The folder itself, or the last one that a pattern names outright."""
    return next(folder for folder in (path, *path.parents) if folder.is_dir())


def _natural_order(name: Path) -> str:
    """Puts part-9 before part-10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), str(name))


def _of_part(names: list[Path], part: str, folder: Path) -> list[Path]:
    parts = list(map(_part_named, names))
    if len(set(parts)) == 1:
        return names
    if None in parts or part not in parts:
        raise InputError(
            f"{folder}: cannot tell which of {list(map(str, names[:12]))} are the {part} set. "
            f"Name a folder inside it, or a pattern such as {folder / f'{part}*'}."
        )
    return [name for name, named in zip(names, parts, strict=True) if named == part]


def _part_named(name: Path) -> str | None:
    words = re.findall("[a-z]+", str(name).lower())
    return next(filter(None, map(_PART_NAMES.get, words)), None)
