"""Tells when the code behind a job has changed."""

import hashlib
import re
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
_IMPORT = re.compile(r"^\s*from (gradatim[\w.]*) import (\([^)]*|.*)", re.MULTILINE)


def code_digest(module: str) -> str:
    """Of a module, the project's modules that it imports, and their templates."""
    texts, waiting = {}, [module]
    while waiting:
        if (name := waiting.pop()) not in texts:
            texts[name], imported = _source(name)
            waiting += imported
    return hashlib.sha256(b"".join(texts[name] for name in sorted(texts))).hexdigest()[:12]


@cache
def _source(module: str) -> tuple[bytes, list[str]]:
    """Its code and templates, and the names that it imports. A name that is no module has neither."""
    path = ROOT / f"{module.removeprefix('gradatim.').replace('.', '/')}.py"
    if not path.is_file():
        return b"", []
    imported = []
    for package, names in _IMPORT.findall(path.read_text(encoding="utf-8")):
        imported += [package, *(f"{package}.{name}" for name in re.findall(r"\w+", names))]
    files = path, *sorted(path.parent.glob(f"{path.stem}.*.j2"))
    return b"".join(file.read_bytes() for file in files), imported
