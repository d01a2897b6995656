"""Checks the files that the settings name."""

import re
from collections.abc import Iterable
from pathlib import Path

from gradatim.scoring.corpus.fetch.file_sets import files_of, is_file_set
from gradatim.scoring.errors import InputError
from gradatim.workflow.jobs import paths
from gradatim.workflow.jobs.user_rules import UserRules

_DOWNLOADED = re.compile(paths.VERIFIED_DOWNLOAD.format(corpus="[^/]+", file="[^/]+"))


class UserFiles:
    def __init__(self, user_rules: UserRules) -> None:
        self._user_rules = user_rules

    def found(self, name: str | Path, key: str) -> str:
        """The path of a file that exists, or that a rule will make. `key` is the setting that names it."""
        path = Path(name).expanduser()
        if not self._is_built(str(path)) and not path.is_file():
            raise InputError(f"{key}: there is no file {name} (looked for {path.absolute()}).")
        return str(path)

    def found_data(self, name: str, key: str) -> str:
        """The same for a corpus's data, which may also be a folder or a pattern."""
        path = Path(name).expanduser()
        is_set = not self._is_built(str(path)) and is_file_set(path)
        return str(path) if is_set else self.found(name, key)

    def files_of(self, path: str, part: str) -> list[str]:
        return [path] if self._is_built(path) else list(map(str, files_of(Path(path), part)))

    def built(self, names: Iterable[str]) -> list[str]:
        """Those that a rule makes, and that Snakemake must know of. The rest are watched by content."""
        return sorted(set(filter(self._is_built, names)))

    def _is_built(self, path: str) -> bool:
        return (
            path == paths.DEMO_TEXT
            or bool(_DOWNLOADED.fullmatch(path))
            or self._user_rules.writes(path)
        )


def refuse_overwriting(corpus: str, inputs: Iterable[str]) -> None:
    """Stops if a user's file lies where a table goes, since Snakemake deletes a job's outputs."""
    read = {Path(path).resolve() for path in inputs}
    is_ours = any(
        Path(each.format(corpus=corpus)).exists() for each in (paths.log("prepare"), paths.REJECTED)
    )
    _refuse(map(Path, paths.split_tables(corpus)), read, is_ours)


def refuse_overwriting_tests(corpus: str, test: str, inputs: Iterable[str]) -> None:
    """The same for a test set's files."""
    read = {Path(path).resolve() for path in inputs}
    is_ours = any(
        Path(each.format(corpus=corpus, test=test)).exists()
        for each in (paths.log("test-set-{test}"), paths.TEST_SOURCES)
    )
    outputs = paths.TEST_SET, paths.TEST_SOURCES, paths.TEST_REFERENCES
    _refuse((Path(each.format(corpus=corpus, test=test)) for each in outputs), read, is_ours)


def _refuse(outputs: Iterable[Path], read: set[Path], is_ours: bool) -> None:
    for table in outputs:
        if table.resolve() in read or (table.exists() and not is_ours):
            raise InputError(
                f"{table} is where gradatim writes its own table, and would be overwritten. "
                "Move that file to another folder, or give the corpus another name."
            )
