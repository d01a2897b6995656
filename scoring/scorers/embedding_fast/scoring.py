"""Encodes a corpus's pieces for `embedding-fast`, and scores pairs by matching them.

Fitting only saves work: a piece that it did not meet is encoded when scoring does, to the same vector.
"""

from collections.abc import Iterator
from functools import partial
from itertools import batched, chain
from math import ceil

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gradatim.scoring.models.piece_matching import PieceMatcher
from gradatim.scoring.progress import progress_bar
from gradatim.scoring.scorers.embedding_fast import EmbeddingFast
from gradatim.scoring.scorers.inputs import QUIET_SECONDS, Pairs, Scored
from gradatim.scoring.scorers.resumable import ResumableParts
from gradatim.scoring.storage.files import SIDES
from gradatim.scoring.storage.tables import Shard, row_count, table_blocks

# Fitting encodes the pieces of this many pairs, so that shard jobs need not each do so.
FITTED_PAIRS = 200_000
PART_PIECES, PART_PAIRS = 2048, 10_000  # each some seconds of work
_PIECES, _VECTORS = "pieces.npy", "vectors.npy"


def fit(settings: EmbeddingFast, pairs: Pairs) -> None:
    encoder, found = settings.encoder, set[int]()
    step = max(1, ceil(row_count(pairs.table) / FITTED_PAIRS))
    for _, block in table_blocks(pairs.table, *SIDES):
        for part in block.gather_every(step).iter_slices(PART_PAIRS):
            found.update(*encoder.pieces([*part["source"], *part["target"]]))
    pieces, parts, vectors = sorted(found), ResumableParts(pairs.parts, encoder.about), []
    with progress_bar(
        desc="encoding", total=len(pieces), unit=" pieces", delay=QUIET_SECONDS
    ) as bar:
        for some in batched(pieces, PART_PIECES, strict=False):
            vectors.append(
                parts.stored(["pieces", str(some)], partial(encoder.piece_vectors, some))
            )
            bar.update(len(some))
    np.save(pairs.fitted / _PIECES, pieces)
    np.save(pairs.fitted / _VECTORS, np.concatenate(vectors) if vectors else [])
    pairs.notes.update(encoder.about)


def scores(settings: EmbeddingFast, pairs: Pairs, shard: Shard) -> Iterator[Scored]:
    encoder = settings.encoder
    matcher = PieceMatcher(len(encoder.tokenizer), settings.full_match)
    if fitted := np.load(pairs.fitted / _PIECES).tolist():
        matcher.add(fitted, encoder.spellings(fitted), np.load(pairs.fitted / _VECTORS))

    def distances(block: pl.DataFrame) -> NDArray[np.float64]:
        sources, targets = (encoder.pieces(block[side].to_list()) for side in SIDES)
        if new := matcher.missing(chain(*sources, *targets)):
            matcher.add(new, encoder.spellings(new), encoder.piece_vectors(new))
        return np.array(list(map(matcher.distance, sources, targets, strict=True)))

    parts = ResumableParts(pairs.parts, encoder.about)
    return parts.pair_scores(pairs, shard, distances, PART_PAIRS, key=str(settings.full_match))
