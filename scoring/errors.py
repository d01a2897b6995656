"""The error that users see as a message and not as a traceback."""

import errno
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from types import UnionType
from typing import Any, Union, get_args, get_origin


class InputError(Exception):
    """Something that the user can mend: a file, a setting or a name."""


@contextmanager
def reported_errors() -> Iterator[None]:
    """Ends the program with one line, and no traceback, at an error that the user can mend."""
    try:
        yield
    except (InputError, OSError) as error:
        sys.exit(f"gradatim: {_explained(error)}")
    except MemoryError:
        sys.exit("gradatim: memory ran out. Lower the settings' sizes, or use a larger machine.")
    except KeyboardInterrupt:
        sys.exit(130)


def _explained(error: InputError | OSError) -> str:
    # By its text, since libraries pass on the system's words but not always its number.
    for cause in map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)):
        if cause in str(error):
            return (
                f"a file could not be written: {cause}. Finished work is kept. Make room, "
                "and give the same command again."
            )
    return str(error)


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """Returns the message for a name that is not known, suggesting the nearest valid one."""
    names = sorted(known)
    completions = [each for each in names if each.startswith(name.lower())]
    nearest = get_close_matches(name.lower(), completions or names, n=1, cutoff=0.4)
    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
    return f"unknown {what} '{name}'.{hint} Known: {', '.join(names)}."


def check_type(name: str, value: object, hint: Any) -> None:
    """Checks a setting against a union of plain types and literals, where there is no pydantic."""
    options = get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)
    words = [word for each in options for word in get_args(each)]
    kinds = {*options, *([int] if float in options else [])}
    if type(value) not in kinds and value not in words:
        names = {int: "a whole number", float: "a number", bool: "true or false"}
        wanted = [*(names[each] for each in options if each in names), *words]
        raise ValueError(f"`{name}` must be {' or '.join(wanted)}, not {value!r}")
