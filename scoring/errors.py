"""The error that users see as a message and not as a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(Exception):
    """Something that the user can mend: a file, a setting or a name."""


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """Words the refusal of a name, with the nearest valid one."""
    names = sorted(known)
    completions = [each for each in names if each.startswith(name.lower())]
    nearest = get_close_matches(name.lower(), completions or names, n=1, cutoff=0.4)
    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
    return f"unknown {what} '{name}'.{hint} Known: {', '.join(names)}."
