"""The state of an unfinished run, saved often enough to lose little and seldom enough to cost little."""

import hashlib
import shutil
import sys
import time
from pathlib import Path
from typing import Any

from gradatim.scoring.errors import InputError
from gradatim.train.engine.checkpoints import load_tensors, save_tensors

FOLDER = "resume"
EVERY_SECONDS, SAVES_A_RUN = 30.0, 20
# A large state is saved less often than that, so that saving takes at most this share of the time.
SAVING_SHARE = 0.015


class ResumeFile:
    def __init__(self, run: Path, identity: str, steps: int) -> None:
        """Only a run with the same `identity` finds the same file."""
        self._path = run / FOLDER / f"{hashlib.sha256(identity.encode()).hexdigest()[:16]}.pt"
        self._every_steps = max(1, steps // SAVES_A_RUN)
        self._saved_at, self._save_seconds = time.monotonic(), 0.0

    def load(self) -> dict[str, Any] | None:
        if not self._path.exists():
            return None
        try:
            return load_tensors(self._path)
        except InputError as error:
            print(f"{error} Training starts over.", file=sys.stderr)
            return None

    def is_due(self, step: int) -> bool:
        return step % self._every_steps == 0 or time.monotonic() - self._saved_at >= EVERY_SECONDS

    def is_affordable(self) -> bool:
        return SAVING_SHARE * (time.monotonic() - self._saved_at) >= self._save_seconds

    def save(self, state: dict[str, Any]) -> None:
        started = time.monotonic()
        save_tensors(state, self._path)
        self._saved_at = time.monotonic()
        self._save_seconds = self._saved_at - started


def discard_resume_files(run: Path) -> None:
    shutil.rmtree(run / FOLDER, ignore_errors=True)
