"""Progress as plain lines. Several runs share one terminal, where bars would overwrite each other."""

import sys
import time

FIRST_SECONDS = 3
EVERY_SECONDS = 20


class Progress:
    def __init__(self, label: str, steps: int) -> None:
        self._label, self._steps = label, steps
        self._started = time.perf_counter()
        self._next_line = self._started + FIRST_SECONDS

    def update(self, step: int, detail: str) -> None:
        now = time.perf_counter()
        if now < self._next_line and step < self._steps:
            return
        self._next_line = now + EVERY_SECONDS
        elapsed = now - self._started
        timing = (
            f"ETA {_clock(elapsed / step * (self._steps - step))}"
            if step < self._steps
            else f"took {_clock(elapsed)}"
        )
        print(
            f"{self._label}: update {step:,}/{self._steps:,}, {detail}, {timing}",
            file=sys.stderr,
            flush=True,
        )


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}"
