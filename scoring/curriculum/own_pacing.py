"""A user's own pacing: a function from an update and T to a window of percentiles."""

import runpy
from collections.abc import Callable
from pathlib import Path

from gradatim.scoring.errors import InputError

type Window = tuple[float, float]  # it admits the percentiles above the first, up to the second
type WindowFunction = Callable[[int, int], Window]


def function_file(reference: str) -> Path:
    """Returns the file of a reference such as `pacings.py:band`."""
    file, _, name = reference.rpartition(":")
    if not file.endswith(".py") or not name.isidentifier():
        raise InputError(f"name a pacing function as in pacings.py:band, and not {reference!r}.")
    return Path(file).expanduser()


def checked_windows(given: str | WindowFunction, steps: int) -> Callable[[int], Window]:
    """Returns a function of the update alone, which stops with a message at a value that is no window."""
    function = _loaded(given) if isinstance(given, str) else given
    name = given if isinstance(given, str) else getattr(given, "__name__", "pacing")

    def window(step: int) -> Window:
        call = f"{name}({step}, {steps})"
        try:
            value, again = function(step, steps), function(step, steps)
        except Exception as error:
            raise InputError(f"{call} raised {error!r}.") from error
        try:
            low, high = map(float, value)
        except (TypeError, ValueError):
            raise InputError(f"{call} must return (low, high), and not {value!r}.") from None
        if not 0 <= low < high <= 1:
            raise InputError(f"{call} gave ({low}, {high}). It needs 0 <= low < high <= 1.")
        # Resuming and reading ahead both ask for an update more than once.
        if tuple(value) != tuple(again):
            raise InputError(f"{call} gave {value}, then {again}. It must always give the same.")
        return low, high

    return window


def _loaded(reference: str) -> WindowFunction:
    file, name = function_file(reference), reference.rpartition(":")[2]
    if not file.is_file():
        raise InputError(f"there is no file {file} (looked for {file.absolute()}).")
    try:
        found = runpy.run_path(str(file)).get(name)
    except Exception as error:
        raise InputError(f"running {file} raised {error!r}.") from error
    if not callable(found):
        raise InputError(f"{file} defines no function `{name}`.")
    function: WindowFunction = found
    return function
