"""Decides from content, and not from times, whether a stored result must be rebuilt.

Snakemake goes by times. So each rule has a stamp file among its inputs, which is made new when the
result's record does not match, and ancient when it does. A matching result also gets back the time at
which its job ended, so that copying or touching it causes no work.
"""

import os
import sys
import time
from pathlib import Path
from typing import Any

from gradatim.scoring.storage.provenance import DigestCache, FileState, read_record, value_digest
from gradatim.workflow.jobs import paths

_cache = DigestCache(Path(paths.DIGEST_CACHE))


def is_fresh(result: Path, request: dict[str, Any]) -> bool:
    """Whether `result` was made by this request from today's inputs, and has not been altered since.

    One that was deleted is still fresh. Snakemake makes it again if it is needed.
    """
    record = read_record(result)
    if record is None or record["request"] != request:
        return False
    # An input that is gone, such as a temporary one, has not changed.
    inputs = ((Path(name), digest) for name, digest in record["inputs"].items())
    if any(path.exists() and _cache.state(path).digest != digest for path, digest in inputs):
        return False
    outputs = {Path(name): FileState(*state) for name, state in record["outputs"].items()}
    for path, state in outputs.items():
        is_gone = not path.exists()
        if (is_gone and result.exists() and result in path.parents) or (
            not is_gone and _cache.state(path).digest != state.digest
        ):
            print(f"{path} has been changed or damaged, and is to be rebuilt.", file=sys.stderr)
            return False
    return True


def restore_times(result: Path) -> None:
    """Gives a fresh result, and the outputs made with it, the time at which their job ended."""
    record = read_record(result) or {}
    for path in map(Path, record["declared"]):
        # Snakemake takes a folder's time from this file in it.
        timed = path / ".snakemake_timestamp" if path.is_dir() else path
        if timed.exists() and timed.lstat().st_mtime_ns != record["finished_ns"]:
            _cache.set_time(timed, record["finished_ns"])


def stamp_of(result: Path) -> Path:
    # In a folder of its own, since Snakemake lists a folder only once, and may have done so already.
    return Path(paths.CHANGE_STAMPS, value_digest(result), "stamp")


def set_stamp(stamp: Path, is_new: bool) -> None:
    stamp.parent.mkdir(parents=True, exist_ok=True)
    now = time.time_ns()
    if is_new or not stamp.exists():
        stamp.write_text(str(now))  # Snakemake ignores a new time if the content is the same
    os.utime(stamp, ns=(now, now if is_new else 0))
