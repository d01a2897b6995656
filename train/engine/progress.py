"""Progress as plain lines, and for TensorBoard. Several runs share a terminal, where bars would clash."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from gradatim.scoring.errors import InputError
from gradatim.train.engine.validation import Point

FIRST_ETA_SECONDS, EVERY_SECONDS = 3, 10
# Test BLEU is left out: whoever watches it chooses by it.
LOGGED = ("loss", "competence", "dev_bleu", "dev_loss", "dev_loss_admitted", "dev_accuracy")


class Progress:
    def __init__(self, label: str, steps: int, first: int, shown: bool) -> None:
        self._label, self._steps, self._first, self._shown = label, steps, first, shown
        self._started = time.perf_counter()
        self._next_line = self._started

    def update(self, step: int, curve: Sequence[Point]) -> None:
        now = time.perf_counter()
        if not self._shown or (now < self._next_line and step < self._steps):
            return
        self._next_line = now + EVERY_SECONDS
        elapsed = now - self._started
        timing = f"ETA {_clock(elapsed / max(1, step - self._first) * (self._steps - step))}"
        if step == self._steps:
            timing = f"took {_clock(elapsed)}"
        elif step == self._first + 1:  # one update says little about the rest
            self._next_line = now + FIRST_ETA_SECONDS
            return
        detail = "no dev BLEU yet"
        if curve:
            detail = f"loss {curve[-1]['loss']:.2f}, dev BLEU {curve[-1]['dev_bleu']:.1f}"
        print(
            f"{self._label}: update {step:,}/{self._steps:,}, {detail}, {timing}",
            file=sys.stderr,
            flush=True,
        )


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}"


@contextmanager
def tensorboard_writer(
    folder: Path | None, curve: Sequence[Point]
) -> Iterator[Callable[[Point], None]]:
    """Yields a function that logs a point. The log starts anew from `curve`, without abandoned points."""
    if folder is None:
        yield lambda _: None
        return
    try:
        from torch.utils.tensorboard import SummaryWriter
    except ImportError as error:
        raise InputError("`tensorboard: true` needs a package: pip install tensorboard") from error
    for earlier in folder.glob("events.out.tfevents.*"):
        earlier.unlink()
    with SummaryWriter(folder) as writer:

        def log(point: Point) -> None:
            for name in LOGGED:
                if point[name] is not None:
                    writer.add_scalar(name, point[name], point["step"])
            writer.flush()

        for point in curve:
            log(point)
        yield log
