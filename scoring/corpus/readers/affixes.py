"""Finds what several texts have in common at their ends."""

from itertools import takewhile


def shared_ends(texts: list[str]) -> tuple[str, str]:
    """The longest start and the longest end that all the texts share."""
    return _shared_start(texts), _shared_start([text[::-1] for text in texts])[::-1]


def _shared_start(texts: list[str]) -> str:
    alike = takewhile(lambda column: len(set(column)) == 1, zip(*texts, strict=False))
    return "".join(column[0] for column in alike)
