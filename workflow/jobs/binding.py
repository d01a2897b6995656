"""Joins a rule to its job: the input that says when to rebuild, and the command that runs it."""

import json
import shlex
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from gradatim.scoring.errors import reported_errors
from gradatim.scoring.storage.files import write_text
from gradatim.scoring.storage.provenance import value_digest
from gradatim.workflow.jobs import paths
from gradatim.workflow.jobs.base import Job
from gradatim.workflow.jobs.freshness import is_fresh, restore_times, set_stamp, stamp_of
from gradatim.workflow.jobs.locks import FolderLocks
from gradatim.workflow.jobs.plan import Plan

# Otherwise glibc hands freed memory to the kernel, and soon faults it in again. See mallopt(3).
KEEP_MEMORY = (f"MALLOC_MMAP_THRESHOLD_={32 << 20}", f"MALLOC_TRIM_THRESHOLD_={256 << 20}")
# -P keeps the files in the user's folder from shadowing libraries.
PYTHON = f"{' '.join(KEEP_MEMORY)} {shlex.quote(sys.executable)} -P"
RUN_JOB = "{PYTHON} -m gradatim.workflow.jobs {params.job} 2>&1 | tee {log:q} >&2"
# Goes before it when our logger shows the logs. A change to RUN_JOB itself would rerun every job.
TO_LOG_ONLY = 'tee() { command tee "$@" >/dev/null; }; '


def checked[Result](function: Callable[[Any], Result]) -> Callable[[Any], Result]:
    """Wraps a rule's function, so that a user's mistake is one message and no traceback."""

    def wrapped(wildcards: Any) -> Result:
        with reported_errors():
            return function(wildcards)

    return wrapped


class Binding:
    def __init__(self, plan: Plan, locks: FolderLocks | None, decides: bool) -> None:
        """Only the main process `decides` what to rebuild. A dry run takes no `locks`."""
        self._plan, self._locks, self._decides = plan, locks, decides

    def changes(self, job: type[Job], result: str) -> Callable[[Any], str]:
        """An input that is newer than the rule's `result` exactly when that must be rebuilt."""

        def stamp(wildcards: Any) -> str:
            path = Path(result.format(**wildcards))
            if self._decides and job.applies(self._plan, wildcards):
                fresh = is_fresh(path, self._request(job, wildcards))
                if self._locks:
                    self._locks.claim(str(path), will_write=not (fresh and path.exists()))
                if fresh:
                    restore_times(path)
                elif path.exists():
                    job.keep_earlier_result(self._plan, wildcards)
                set_stamp(stamp_of(path), is_new=not fresh)
            return str(stamp_of(path))

        return checked(stamp)

    def job(self, job: type[Job]) -> Callable[[Any, Any, Any], str]:
        """A param that writes the job to a file, which may be too long for a command line."""

        def write(wildcards: Any, input: Any, output: Any) -> str:
            files = {**dict(input.items()), **dict(output.items())}
            read = [*input, *job.user_files(self._plan, wildcards)]
            call = {
                "job": f"{job.__module__}:{job.__name__}",
                "fields": {
                    **dict(wildcards.items()),
                    **files,
                    **job.settings(self._plan, wildcards),
                },
                "inputs": _distinct(name for name in read if name != input.changes),
                "outputs": list(output),
                "request": self._request(job, wildcards),
            }
            path = Path(paths.JOB_FILES, f"{value_digest(call)}.json")
            if not path.exists():
                write_text(path, json.dumps(call))
            return str(path)

        return write

    def _request(self, job: type[Job], wildcards: Any) -> dict[str, Any]:
        """All that decides a job's output but its inputs' content. Settings may hold a password."""
        settings = job.settings(self._plan, wildcards)
        counted = {key: value for key, value in settings.items() if key not in job.incidental}
        digest = value_digest([counted, job.user_files(self._plan, wildcards)])
        return {"job": job.__name__, "version": job.version, "settings": digest}


def _distinct(names: Iterable[str]) -> list[str]:
    return sorted(set(map(str, names)))
