"""The filter's output folder, which never takes the place of a user's own files."""

import fcntl
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gradatim.scoring.errors import InputError
from gradatim.scoring.storage.files import read_json, write_json

# Holds the scores, so that an interrupted run resumes and another --keep scores nothing again.
WORK = ".gradatim"
REJECTED, PAGE, NUMBERS = "rejected.parquet", "report.html", "report.json"


@contextmanager
def corpus_folder(output: Path, inputs: list[Path]) -> Iterator[Path]:
    """Claims `output` for these inputs, and yields an empty folder in it for the corpus's tables."""
    claim, names = output / WORK / "inputs.json", sorted(str(path.resolve()) for path in inputs)
    if (output / NUMBERS).exists() and claim.exists():
        if (earlier := read_json(claim)["inputs"]) != names:
            raise InputError(
                f"{output} holds the result for {' and '.join(earlier)}. Name a new folder."
            )
    elif not claim.exists() and output.exists() and any(output.iterdir()):
        raise InputError(f"{output} is not empty. Name a new folder.")
    if any(Path(name).is_relative_to(output.resolve()) for name in names):
        raise InputError(f"{output} holds the input. Name a new folder.")
    claim.parent.mkdir(parents=True, exist_ok=True)
    with claim.with_name("lock").open("w") as lock:
        try:
            fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another filter is writing to {output}.") from None
        write_json(claim, {"inputs": names})
        tables = output / WORK / "cleaning"
        shutil.rmtree(tables, ignore_errors=True)
        try:
            yield tables
        finally:
            shutil.rmtree(tables, ignore_errors=True)
