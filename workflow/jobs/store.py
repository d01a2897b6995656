"""Keeps costly results for good, in folders that are named for their inputs, settings and version.

Snakemake deletes a job's outputs before it runs. So a costly job works in the store, and its outputs
are hard links to what is there. A job that finds its result there only makes the links again.
"""

import os
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gradatim.scoring.errors import InputError
from gradatim.scoring.storage.files import read_json, write_json
from gradatim.scoring.storage.provenance import file_digest, value_digest
from gradatim.workflow.jobs import paths

CHECKSUMS = "checksums.json"


@dataclass(frozen=True)
class StoredResult:
    folder: Path

    @classmethod
    def named(cls, corpus: str, kind: str, identity: Any) -> StoredResult:
        """Returns the place of a result. `identity` is everything that decides it."""
        return cls(Path(paths.STORE.format(corpus=corpus), f"{kind}-{value_digest(identity)}"))

    @property
    def parts(self) -> Path:
        """The folder for the unfinished work."""
        return self.folder / "parts"

    def is_finished(self) -> bool:
        return (self.folder / CHECKSUMS).exists()

    def finish(self, names: Iterable[str]) -> None:
        """Marks these files of the folder as whole, and discards the unfinished work."""
        checksums = {name: file_digest(self.folder / name) for name in names}
        write_json(self.folder / CHECKSUMS, {"files": checksums})
        shutil.rmtree(self.parts, ignore_errors=True)

    def link(self, name: str, output: Path) -> None:
        stored = self.folder / name
        expected = read_json(self.folder / CHECKSUMS)["files"][name]
        if not stored.exists() or file_digest(stored) != expected:
            raise InputError(
                f"{stored} is damaged or missing. Restore it from a copy, or delete its folder to have "
                "it made again."
            )
        link_or_copy(stored, output)


def link_or_copy(file: Path, link: Path) -> None:
    link.parent.mkdir(parents=True, exist_ok=True)
    link.unlink(missing_ok=True)
    try:
        os.link(file, link)
    except OSError:  # some file systems have no hard links
        shutil.copyfile(file, link)
