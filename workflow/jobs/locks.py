"""Keeps two workflows in one folder off each other's results, and stops a killed workflow's jobs.

Snakemake's own locks are files that outlive a kill, so the profile switches them off. These are locks
on the bytes of one file, which the kernel frees however their process ends. Each result has a byte.
"""

import errno
import fcntl
import os
import socket
import struct
import sys
import threading
from contextlib import suppress
from pathlib import Path

from gradatim.scoring.errors import InputError
from gradatim.scoring.storage.provenance import value_digest
from gradatim.workflow.jobs import paths

# Tells a job which byte stays locked for as long as its workflow lives.
WORKFLOW_BYTE = "GRADATIM_WORKFLOW_BYTE"
_HELD = (errno.EACCES, errno.EAGAIN)
_FLOCK = "hhqqi4x"  # Linux's `struct flock`, which ends with the process id


class FolderLocks:
    def __init__(self) -> None:
        Path(paths.LOCKS).parent.mkdir(parents=True, exist_ok=True)
        self._file = os.open(paths.LOCKS, os.O_RDWR | os.O_CREAT, 0o666)
        self._written: set[str] = set()

    def announce_workflow(self) -> None:
        name = f"process {os.getpid()} on {socket.gethostname()}"
        if self._try_lock(fcntl.LOCK_EX, _byte_of(name)):
            os.environ[WORKFLOW_BYTE] = str(_byte_of(name))

    def claim(self, result: str, will_write: bool) -> None:
        """Stops if another workflow writes this result, or reads one that this one will write."""
        if result not in self._written:
            self._try_lock(
                fcntl.LOCK_EX if will_write else fcntl.LOCK_SH, _byte_of(result), what=result
            )
        if will_write:
            self._written.add(result)

    def claim_everything(self) -> None:
        self._try_lock(fcntl.LOCK_EX, 0, length=0, what="this folder")

    def _try_lock(self, kind: int, byte: int, length: int = 1, what: str = "") -> bool:
        """Returns False on a file system that has no locks."""
        try:
            fcntl.lockf(self._file, kind | fcntl.LOCK_NB, length, byte)
        except OSError as error:
            if error.errno in _HELD:
                raise InputError(
                    f"another run{self._holder(byte, length)} is working on {what}. Nothing was changed. "
                    "Give the command again when it has ended."
                ) from None
            return False
        return True

    def _holder(self, byte: int, length: int) -> str:
        if sys.platform != "linux":  # the layout of the answer differs
            return ""
        question = struct.pack(_FLOCK, fcntl.F_WRLCK, os.SEEK_SET, byte, length, 0)
        process = struct.unpack(_FLOCK, fcntl.fcntl(self._file, fcntl.F_GETLK, question))[-1]
        return f" (process {process})" if process > 0 else ""


def _byte_of(name: str) -> int:
    return int(value_digest(name), 16) >> 2


def end_with_workflow() -> None:
    """Ends this job when its workflow does. Otherwise it would run on beside its own rerun."""

    def wait(byte: int) -> None:
        with suppress(FileNotFoundError):
            fcntl.lockf(os.open(paths.LOCKS, os.O_RDONLY), fcntl.LOCK_SH, 1, byte)
            os._exit(1)

    if WORKFLOW_BYTE in os.environ:
        threading.Thread(target=wait, args=[int(os.environ[WORKFLOW_BYTE])], daemon=True).start()
