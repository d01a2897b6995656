"""Where a costly scorer's results lie in the store."""

import json
from pathlib import Path

from xxhash import xxh3_128

from gradatim.scoring.scorers.base import Scorer
from gradatim.scoring.storage.files import BLOCK_ROWS, SIDES
from gradatim.scoring.storage.provenance import file_digest, read_record
from gradatim.workflow.jobs.store import StoredResult, link_or_copy

SCORES = "scores.parquet"


def stored_scores(corpus: str, scorer: Scorer, table: Path) -> StoredResult:
    settings = scorer.model_dump(exclude_defaults=True) | {"model": getattr(scorer, "model", None)}
    files = [file_digest(path) for path in scorer.files()]
    identity = scorer.version, sorted(settings.items()), files, _content_digest(table)
    return StoredResult.named(corpus, scorer.kind, identity)


def keep_earlier_scores(corpus: str, scorer: Scorer, table: Path, raw: Path) -> None:
    """Stores scores that have no record, as 0.4.1 left them, if they are of this table and settings."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    inputs = [table, *scorer.files()]
    if not scorer.is_costly or scorer.version > 1 or read_record(raw) or not table.exists():
        return
    try:
        noted = json.loads(pq.read_metadata(raw).metadata[b"gradatim"])["scorer"]
    except pa.ArrowException, KeyError, TypeError:
        return
    # The table notes the device and precision that `auto` stood for.
    settings = {key: value for key, value in scorer.model_dump().items() if value != "auto"}
    settings.pop("device", None)
    is_newest = raw.stat().st_mtime >= max(path.stat().st_mtime for path in inputs)
    if is_newest and settings.items() <= noted.items():
        stored = stored_scores(corpus, scorer, table)
        if not stored.is_finished():
            link_or_copy(raw, stored.folder / SCORES)
            stored.finish([SCORES])


def _content_digest(table: Path) -> str:
    """A digest of a table's ids and sentences. Its bytes change with PyArrow's release, and these do not."""
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.parquet as pq

    file, digest = pq.ParquetFile(table), xxh3_128()
    names = [name for name in file.schema_arrow.names if name.startswith(("id", *SIDES))]
    for batch in file.iter_batches(BLOCK_ROWS, columns=names):
        for column in batch.columns:
            if pa.types.is_large_list(column.type):
                digest.update(pc.list_value_length(column).to_numpy())
                digest.update(column.flatten().to_numpy())
            else:
                digest.update("\n".join(column.cast("large_string").to_pylist()).encode())
    return digest.hexdigest()
