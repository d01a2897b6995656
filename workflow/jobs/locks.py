"""Lets the same command carry on after Snakemake itself was killed.

Each Snakemake holds a file lock, which the kernel frees however it dies. Its jobs then stop, and
the next Snakemake knows that the locks it left in .snakemake are stale.
"""

import atexit
import fcntl
import logging
import os
import socket
import threading
import uuid
from contextlib import suppress
from pathlib import Path

OWNER = "GRADATIM_OWNER"


def take_over(state: Path) -> None:
    """`state` is the .snakemake folder."""
    folder = state.absolute() / "gradatim"
    # Some cluster file systems have no locks. Snakemake's own --unlock serves there.
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "gate").open("a") as gate:
            fcntl.flock(gate, fcntl.LOCK_EX)
            others = list(folder.glob("*.owner"))
            if others and not any(map(_is_held, others)):
                for stale in (*state.glob("locks/*.lock"), *others):
                    stale.unlink(missing_ok=True)
            own = folder / f"{uuid.uuid4().hex}.owner"
            held = os.open(own, os.O_WRONLY | os.O_CREAT, 0o666)
            fcntl.flock(held, fcntl.LOCK_EX)
            atexit.register(own.unlink, missing_ok=True)
            os.environ[OWNER] = str(own)
            os.write(held, f"process {os.getpid()} on {socket.gethostname()}".encode())


def name_the_other_run(record: logging.LogRecord) -> bool:
    """A log filter. Snakemake suggests --unlock, which would set two live runs on the same files."""
    if "Directory cannot be locked" in str(record.msg) and OWNER in os.environ:
        own = Path(os.environ[OWNER])
        others = [path for path in own.parent.glob("*.owner") if path != own and _is_held(path)]
        if others:
            record.msg = (
                f"gradatim: another run ({', '.join(map(Path.read_text, others))}) is working on "
                "these files. Nothing was changed. Give the command again when it has ended."
            )
    return True


def _is_held(path: Path) -> bool:
    try:
        with path.open() as stream:
            fcntl.flock(stream, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True
    return False


def end_with_owner() -> None:
    """Or a job would run on as an orphan, beside its own rerun."""

    def wait(path: str) -> None:
        with suppress(FileNotFoundError):
            fcntl.flock(os.open(path, os.O_RDONLY), fcntl.LOCK_SH)
        os._exit(1)

    if OWNER in os.environ:
        threading.Thread(target=wait, args=[os.environ[OWNER]], daemon=True).start()
