"""Encodes both sides of each pair for `embedding`, and stores the vectors if they are wanted."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gradatim.scoring.errors import InputError
from gradatim.scoring.scorers.embedding import Embedding
from gradatim.scoring.scorers.inputs import Pairs, Scored
from gradatim.scoring.scorers.resumable import ResumableParts, pair_parts
from gradatim.scoring.storage.files import SIDES, read_json, write_json
from gradatim.scoring.storage.provenance import file_digest
from gradatim.scoring.storage.tables import Shard, read_table, write_table

# Pairs in a stored part: under a minute of LaBSE on 2 cores, or enough to fill a GPU's batches.
PART_PAIRS = {"cpu": 1000, "gpu": 20_000}
_PARTS = "parts.json"


def fit(settings: Embedding, pairs: Pairs) -> None:
    # Fixed here, so that shard jobs on different devices cut the table alike.
    part_pairs = PART_PAIRS[settings.encoder.hardware.kind]
    write_json(pairs.fitted / _PARTS, {"pairs": part_pairs})
    pairs.notes.update(settings.encoder.about)
    if settings.vectors:
        pairs.notes["vectors"] = str(_vector_folder(settings, pairs, part_pairs))


def scores(settings: Embedding, pairs: Pairs, shard: Shard) -> Iterator[Scored]:
    part_pairs = read_json(pairs.fitted / _PARTS)["pairs"]

    def encoded(block: pl.DataFrame) -> pl.DataFrame:
        vectors = settings.encoder.sentence_vectors([*block["source"], *block["target"]])
        sides = zip(SIDES, np.split(vectors, 2), strict=True)
        return block.select("id", *(pl.Series(f"{side}_vector", each) for side, each in sides))

    if not settings.vectors:
        parts = ResumableParts(pairs.parts, settings.encoder.about)
        return parts.pair_scores(pairs, shard, lambda block: _distances(encoded(block)), part_pairs)

    folder = _vector_folder(settings, pairs, part_pairs)

    def from_stored_vectors(start: int, block: pl.DataFrame) -> NDArray[np.float64]:
        path = folder / f"{start:010}.parquet"
        if not path.exists():
            write_table(encoded(block), path)
        return _distances(read_table(path))

    return pair_parts(pairs, shard, from_stored_vectors, part_pairs)


def _distances(vectors: pl.DataFrame) -> NDArray[np.float64]:
    source, target = (vectors[f"{side}_vector"].to_numpy() for side in SIDES)
    cosines: NDArray[np.float64] = np.einsum("pd,pd->p", source, target, dtype=np.float64)
    return (1 - cosines).clip(min=0)


def _vector_folder(settings: Embedding, pairs: Pairs, part_pairs: int) -> Path:
    """Makes a folder under `vectors` that is named for the table and the model, so none is overwritten."""
    digests = [file_digest(path) for path in (pairs.table, *settings.files())]
    identity = settings.model, settings.precision, settings.encoder.about["revision"], part_pairs
    name = hashlib.sha256(json.dumps([digests, identity]).encode()).hexdigest()[:12]
    folder = Path(str(settings.vectors)).expanduser() / f"{pairs.table.parent.name}-{name}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"`vectors`: cannot make the folder {folder}: {error.strerror}."
        ) from error
    return folder
