"""`gradatim runs`: lists the trained models in the store, and deletes unused ones when told to."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from tabulate import tabulate

from gradatim.scoring.storage.provenance import files_in
from gradatim.train.engine.start import StartingModel
from gradatim.workflow.jobs import paths
from gradatim.workflow.jobs.corpus_plan import REVERSE
from gradatim.workflow.jobs.indexed_reports import built_reports
from gradatim.workflow.jobs.locks import FolderLocks
from gradatim.workflow.jobs.store import StoredResult
from gradatim.workflow.jobs.stored_runs import (
    KIND,
    RUN_FILES,
    corpus_of,
    keep_unstored_runs,
    linked_from,
    run_folders,
)


def runs(free: bool) -> None:
    if free:
        FolderLocks().claim_everything()
    keep_unstored_runs()
    links = {run: linked.folder for run in run_folders() if (linked := linked_from(run))}
    used = {links.get(folder, folder) for folder in _used_folders(list(links))}
    rows, unused = [], {}
    for folder in sorted(Path().glob(f"{paths.STORE.format(corpus='*')}/{KIND}-*")):
        megabytes = sum(path.stat().st_size for path in files_in([folder])) / 1e6
        state = (
            "used"
            if folder in used
            else "unused"
            if StoredResult(folder).is_finished()
            else "unfinished"
        )
        linking = [run for run, stored in links.items() if stored == folder]
        rows.append([folder, state, megabytes, "\n".join(map(str, linking))])
        if folder not in used:
            unused[folder] = megabytes, linking
    print(tabulate(rows, ["Model", "State", "MB", "Run folders"], floatfmt=",.1f"))
    total = f"{len(unused):,} that no report uses, with {sum(each[0] for each in unused.values()):,.1f} MB"
    if not free:
        print(
            f"There are {total}. `gradatim runs --free` deletes them."
            if unused
            else "None is unused."
        )
        return
    for folder, (_, linking) in unused.items():
        for each in (*linking, folder):
            shutil.rmtree(each)
    print(f"Deleted {total}.")


def _used_folders(all_runs: list[Path]) -> Iterator[Path]:
    """The models that a report names or that its runs start from, and those that back-translate."""
    yield from (run for run in all_runs if corpus_of(run).endswith(REVERSE))
    starts = set()
    for name in (*built_reports(), *built_reports(paths.BASELINE_NUMBERS)):
        report = json.loads(Path(name).read_bytes())
        for key in ("runs", "budgets", "trials") if isinstance(report, dict) else ():
            yield from (Path(run.get("stored") or run["folder"]) for run in report.get(key, []))
            starts |= {run["start"] for run in report.get(key, []) if run.get("start")}
    if starts:
        finished = (run for run in all_runs if all((run / name).exists() for name in RUN_FILES))
        yield from (run for run in finished if StartingModel.read(run).digest in starts)
