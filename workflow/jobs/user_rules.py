"""What the workflow needs to know of the user's own rules: what they write, and when their code changes."""

import ast
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from gradatim.scoring.storage.provenance import read_record, value_digest, write_record
from gradatim.workflow.jobs import paths

_IMPORT = re.compile(r"(?:\bfrom\s+([\w.]+)\s+)?\bimport\s+(\([^)]*|[^\n;]*)|\s-m\s+([\w.]+)")
_NAMED_CODE = re.compile(r"[\w./-]+\.(?:py|smk|sh|R|jl|rs)\b")


class UserRules:
    def __init__(self, rules: Sequence[Any] = ()) -> None:
        """`rules` are Snakemake's objects for the rules of rules.smk."""
        self._rules = rules

    def has_rule(self, name: str) -> bool:
        return any(rule.name == name for rule in self._rules)

    def writes(self, path: str) -> bool:
        return any(rule.is_producer(path) for rule in self._rules)

    def trainer_code(self, trainer: str) -> str:
        """A digest of the code of the rules that write in this trainer's folders."""
        folder = re.compile(rf"/runs/{re.escape(trainer)}-\{{")
        names = [rule.name for rule in self._rules if any(map(folder.search, rule.output))]
        return value_digest(list(map(_code_of, names)))

    def expire_if_changed(self, result: str) -> None:
        """Makes a rule's result older than its inputs if the rule's code, or code that it uses, changed.

        Snakemake watches only the rule's own text, and forgets even that with `.snakemake/`.
        """
        name = next(rule.name for rule in self._rules if rule.is_producer(result))
        request, record = {"user_code": value_digest(_code_of(name))}, read_record(Path(result))
        if record is None or record["request"] != request:
            if record and Path(result).exists():
                os.utime(result, (1, 1))  # Snakemake takes a time of 0 for no time
            write_record(Path(result), {"request": request})


def _code_of(rule: str) -> dict[str, str]:
    """The text of rules.smk less its other rules, and of each local file that it imports or names."""
    others = re.compile(rf"(?m)^rule (?!{re.escape(rule)}:)\w+:.*\n(?:(?:[ \t].*)?\n)*")
    texts, waiting = {}, [Path(paths.USER_RULES)]
    while waiting:
        if str(path := waiting.pop()) not in texts:
            text = _without_comments(path)
            texts[str(path)] = text = others.sub("", text) if path.suffix == ".smk" else text
            waiting += filter(Path.is_file, _mentioned_files(text, path.parent))
    return dict(sorted(texts.items()))


def _without_comments(path: Path) -> str:
    text = path.read_text(encoding="utf-8", errors="replace")
    if path.suffix == ".py":
        with suppress(SyntaxError):
            return ast.unparse(ast.parse(text))
    return "".join(f"{line}\n" for line in text.splitlines() if line.strip()[:1] not in ("", "#"))


def _mentioned_files(text: str, folder: Path) -> Iterator[Path]:
    names = _NAMED_CODE.findall(text)
    for package, imported, run in _IMPORT.findall(text):
        for module in [run, *(f"{package}.{each}" for each in re.findall(r"[\w.]+", imported))]:
            parts = list(filter(None, module.split(".")))
            for stem in ("/".join(parts[:end]) for end in range(1, len(parts) + 1)):
                names += [f"{stem}.py", f"{stem}/__init__.py"]
    return (Path(os.path.normpath(base / name)) for name in names for base in (Path(), folder))
