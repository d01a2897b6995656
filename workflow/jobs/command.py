"""The command that builds a report again with the present settings, for a page to show."""

import json
import os
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

# A page is passed around, and a corpus's URL may hold a password.
_PRIVATE = ("corpora",)
_REPLACED = ("max_seeds", "mirror")


def setting_arguments(files: Iterable[Path], overrides: Mapping[str, Any]) -> list[str]:
    """Snakemake's `--configfile` and `--config` arguments. More values may follow them."""
    names = [os.path.relpath(file) for file in files]
    values = (
        f"{key}={'...' if key in _PRIVATE else json.dumps(value)}"
        for key, value in overrides.items()
        if key not in _REPLACED
    )
    return [*(["--configfile", *names] if names else []), "--config", *values]


def command_for(page: Path, arguments: list[str]) -> str:
    return shlex.join(["gradatim", "run", str(page), *arguments])
