"""Follows a running job's log, and tells its progress from its other messages."""

import codecs
import re
from collections import deque
from contextlib import suppress
from pathlib import Path

LAST_LINES, LONGEST_LINE = 20, 10_000
_BAR_END = r"\[[\d:]+[<,][^\]\r\n]*\]"  # the times with which any bar of tqdm's ends
_PROGRESS = re.compile(rf": (update [\d,]+/|[\d,]+ updates on )|{_BAR_END}")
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
        # A bar ends in no newline, so the next message would seem part of it.
        text = re.sub(_BAR_END, "\\g<0>\n", self._unfinished + self._read(has_ended))
        *lines, rest = re.split("[\r\n]", text)
        if has_ended:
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
