"""The error that users see as a message and not as a traceback."""

import errno
import os
from collections.abc import Iterable
from difflib import get_close_matches


class InputError(Exception):
    """Something that the user can mend: a file, a setting or a name."""


def explained(error: InputError | OSError) -> str:
    """By its text, since libraries pass on the system's words but not always its number."""
    for cause in map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)):
        if cause in str(error):
            return (
                f"gradatim: a file could not be written: {cause}. Finished work is kept. Make room, "
                "and give the same command again."
            )
    return f"gradatim: {error}"


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """Words the refusal of a name, with the nearest valid one."""
    names = sorted(known)
    completions = [each for each in names if each.startswith(name.lower())]
    nearest = get_close_matches(name.lower(), completions or names, n=1, cutoff=0.4)
    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
    return f"unknown {what} '{name}'.{hint} Known: {', '.join(names)}."
