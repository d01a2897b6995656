"""Keeps a folder's pages linked: a new page brings its corpus's page and the index up to date.

Those two cannot be a report's inputs. The index would train a whole grid, the corpus's page would run
every scorer in `table`, and neither could link back to a page that did not exist yet.
"""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gradatim.scoring.storage.files import read_json, write_text
from gradatim.scoring.storage.provenance import (
    DigestCache,
    delete_record,
    read_record,
    write_record,
)
from gradatim.workflow.jobs import paths
from gradatim.workflow.report import corpus_data, corpus_page, index_page
from gradatim.workflow.report.page import Json

# What is near the start of each file that any release wrote.
_SIGNS = {".html": "· gradatim</title>".encode(), ".json": b'{\n "format": '}


@contextmanager
def taking_turns() -> Iterator[None]:
    """Keeps two jobs from writing the shared pages at once, where the file system has locks."""
    Path(paths.PAGES_LOCK).parent.mkdir(parents=True, exist_ok=True)
    with Path(paths.PAGES_LOCK).open("w") as lock:
        with suppress(OSError):
            fcntl.lockf(lock, fcntl.LOCK_EX)
        yield


def update_index(grid: list[Path]) -> None:
    files = Path(paths.INDEX_PAGE), Path(paths.INDEX_NUMBERS)
    if all(map(_may_replace, files)):
        _disown(*files)
        index_page.write_report(grid, *files)


def update_corpus_page(corpus: str, scorers: list[str], credits: Json) -> None:
    """Renews the links of a page that is current. Otherwise it writes one that computes nothing."""
    page, numbers = (
        Path(each.format(corpus=corpus)) for each in (paths.CORPUS_PAGE, paths.CORPUS_NUMBERS)
    )
    if not (_may_replace(page) and _may_replace(numbers)):
        return
    report = read_json(numbers) if numbers.exists() else {}
    if report.get("kind") == "corpus" and corpus_data.is_current(report["corpus"]):
        write_text(page, corpus_page.page_of(report).html(corpus))
        _record_new_content(page, numbers)
    else:
        _disown(page, numbers)
        corpus_page.write_report(corpus, scorers, credits, page, numbers, is_whole=False)


def _may_replace(path: Path) -> bool:
    """False for a file of the user's own."""
    with suppress(FileNotFoundError), path.open("rb") as stream:
        return _SIGNS[path.suffix] in stream.read(1000)
    return True


def _disown(*outputs: Path) -> None:
    """Without their records, these are built again by their own rule when they are next asked for."""
    for output in outputs:
        delete_record(output)


def _record_new_content(page: Path, numbers: Path) -> None:
    """Otherwise a page with new links would pass for a damaged one."""
    state = DigestCache(Path(paths.DIGEST_CACHE)).state(page)
    for output in (page, numbers):
        if record := read_record(output):
            write_record(output, record | {"outputs": record["outputs"] | {str(page): state}})
