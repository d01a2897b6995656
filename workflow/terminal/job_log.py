"""Follows a running job's log, and tells its progress from its other messages."""

import codecs
import re
from collections import deque
from contextlib import suppress
from pathlib import Path

LAST_LINES, LONGEST_LINE = 20, 10_000
# The lines of a training run, and any bar of tqdm's.
_PROGRESS = re.compile(r": (update [\d,]+/|[\d,]+ updates on )|\[[\d:]+[<,]")
_CONTROL = re.compile(r"\x1b\[[\d;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f]")


def is_progress(line: str) -> bool:
    return bool(_PROGRESS.search(line))


def phase_of(progress: str) -> str:
    """Returns a line's text before its first count, which stays the same as the work goes on."""
    return re.split(r"(?:^|(?<=: )) *\d|(?<=: update) ", progress, maxsplit=1)[0]


def names_its_run(line: str) -> bool:
    return bool(re.match(r"\S+ \S+ seed \d+: ", line))


class JobLog:
    def __init__(self, path: Path | None, started: float) -> None:
        self.path, self._started = path, started
        self.last_lines: deque[str] = deque(maxlen=LAST_LINES)
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._offset, self._unfinished = 0, ""

    def new_lines(self, has_ended: bool = False) -> list[str]:
        """Returns the lines written since the last call. Each redrawing of a bar is a line."""
        *lines, rest = re.split("[\r\n]", self._unfinished + self._read(has_ended))
        if has_ended or (is_progress(rest) and rest.rstrip().endswith("]")):
            lines, rest = [*lines, rest], ""
        self._unfinished = rest[-LONGEST_LINE:]
        lines = list(filter(None, (_CONTROL.sub("", line).rstrip() for line in lines)))
        self.last_lines.extend(line for line in lines if not is_progress(line))
        return lines

    def _read(self, has_ended: bool) -> str:
        # Until the job begins, there is no log, or that of an earlier attempt.
        with suppress(OSError):
            if self.path and (has_ended or self.path.stat().st_mtime > self._started):
                with self.path.open("rb") as file:
                    file.seek(self._offset)
                    data = file.read()
                self._offset += len(data)
                return self._decoder.decode(data)
        return ""
