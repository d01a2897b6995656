"""Checks and watches the files that the settings name."""

import hashlib
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from gradatim.scoring.corpus.settings import PARTS
from gradatim.scoring.errors import InputError

LARGEST_HASHED_BYTES = 64 << 20
_OUR_OWN = re.compile(r"data/(demo/generated\.tsv|[^/]+/verified/[^/]+)")


class UserFiles:
    def __init__(self, user_rule_writes: Callable[[str], bool]) -> None:
        self._user_rule_writes = user_rule_writes

    def found(self, name: str | Path, key: str) -> str:
        """The path of a file that exists, or that a rule will make. `key` is the setting that names it."""
        path = Path(name).expanduser()
        if not self._is_built(str(path)) and not path.is_file():
            raise InputError(f"{key}: there is no file {name} (looked for {path.absolute()}).")
        return str(path)

    def fingerprints(self, paths: Iterable[str]) -> list[str]:
        """These change with the files, even when one is replaced by an older one."""
        return [_fingerprint(Path(path)) for path in paths if not self._is_built(path)]

    def _is_built(self, path: str) -> bool:
        return bool(_OUR_OWN.fullmatch(path)) or self._user_rule_writes(path)


def _fingerprint(path: Path) -> str:
    status = path.stat()
    if status.st_size > LARGEST_HASHED_BYTES:
        return f"{status.st_size} {status.st_mtime_ns}"
    return hashlib.sha256(path.read_bytes()).hexdigest()


def as_inputs(paths: Iterable[str]) -> list[str]:
    """Snakemake takes braces for wildcards, so such files are watched by fingerprint alone."""
    return sorted({path for path in paths if "{" not in path})


def refuse_overwriting(folder: Path, inputs: Iterable[str]) -> None:
    """Snakemake deletes a job's outputs before it starts, and train.parquet is a common name."""
    read = {Path(path).resolve() for path in inputs}
    is_ours = any((folder / name).exists() for name in ("logs/prepare.log", "rejected.parquet"))
    for table in (folder / f"{part}.parquet" for part in PARTS):
        if table.resolve() in read or (table.exists() and not is_ours):
            raise InputError(
                f"{table} is where gradatim writes its own table, and would be overwritten. "
                "Move that file to another folder, or give the corpus another name."
            )
