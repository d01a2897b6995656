"""Where trained models lie in the store, and how a run's folder points to one."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from gradatim.scoring.errors import InputError
from gradatim.scoring.storage.files import read_json, write_json, write_text
from gradatim.scoring.storage.provenance import file_digest
from gradatim.workflow.jobs import paths
from gradatim.workflow.jobs.store import StoredResult, link_or_copy

if TYPE_CHECKING:
    from gradatim.train.engine.identity import RunIdentity

KIND = "run"
MODEL, RECORD, SERVED = RUN_FILES = tuple(
    Path(each).name for each in (paths.MODEL, paths.RUN_RECORD, paths.SERVED)
)
# In a run's folder, this file holds the name of its model's folder in the store.
POINTER = "stored-as.txt"


def stored_run(corpus: str, identity: RunIdentity) -> StoredResult:
    return StoredResult.named(corpus, KIND, identity.key())


def link_run(stored: StoredResult, run: Path) -> None:
    for name in RUN_FILES:
        stored.link(name, run / name)
    write_text(run / POINTER, stored.folder.name + "\n")


def run_folders() -> list[Path]:
    """Every folder of a run of our own trainer."""
    runs = Path().glob(paths.RUN.format(corpus="*", recipe="*", arm="*", seed="*"))
    return sorted(run for run in runs if not (run / Path(paths.ORDERED_PAIRS).name).exists())


def corpus_of(run: Path) -> str:
    return run.parents[3].name


def linked_from(run: Path) -> StoredResult | None:
    """The stored run that a run's folder points to."""
    if not (run / POINTER).exists():
        return None
    store = paths.STORE.format(corpus=corpus_of(run))
    return StoredResult(Path(store, Path((run / POINTER).read_text().strip()).name))


def keep_unstored_runs() -> None:
    """Links into the store each model that is not there, such as those that 0.4.1 left.

    It must run before any job does, while the shards that such a model was trained on are still there.
    """
    for run in run_folders():
        linked = linked_from(run)
        if (run / MODEL).exists() and not (linked and linked.is_finished()):
            _keep(run)


def _keep(run: Path) -> None:
    corpus = corpus_of(run)
    try:
        record, identity = _identified(run, corpus)
        stored = stored_run(corpus, identity)
    except InputError, KeyError, OSError, TypeError, ValueError:
        record, stored = None, None
    if stored is None or (stored.is_finished() and not _is_same_model(stored, run)):
        # Nothing will ask for this name, but the model is safe.
        record, stored = None, StoredResult.named(corpus, KIND, file_digest(run / MODEL))
    if not stored.is_finished():
        present = [name for name in RUN_FILES if (run / name).exists()]
        for name in present:
            link_or_copy(run / name, stored.folder / name)
        if record:
            write_json(stored.folder / RECORD, record)
        stored.finish(present)
    write_text(run / POINTER, stored.folder.name + "\n")


def _is_same_model(stored: StoredResult, run: Path) -> bool:
    return file_digest(stored.folder / MODEL) == file_digest(run / MODEL)


def _identified(run: Path, corpus: str) -> tuple[dict[str, Any], RunIdentity]:
    """A run's record, with its data named as today's shards name it, and its identity."""
    from gradatim.scoring.curriculum.shard_folder import ShardFolder
    from gradatim.train.engine.identity import RunIdentity

    record, arm = read_json(run / RECORD), run.parent.name
    (run / SERVED).stat()
    shards = ShardFolder(Path(paths.SHARDS.format(corpus=corpus, scorer=arm_scorer(arm))))
    if record["data"] == shards.manifest.get("digest"):
        record["data"] = shards.digest()
    follows = record["pacing"]["follows"] == "perplexity"
    baseline = read_json(run.parents[1] / "baseline" / run.name / RECORD) if follows else None
    return record, RunIdentity.from_record(record, baseline)


def arm_scorer(arm: str) -> str:
    """The scorer whose shards an arm trains on. A baseline admits every pair, so any order serves."""
    return "random" if arm == "baseline" else arm.partition("_")[0]
