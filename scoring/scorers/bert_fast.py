"""`bert-fast`: `bert` on a sample, and a student of that sample on the rest."""

import hashlib
import sys
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from scoring.correlation import spearman
from scoring.hashing import text_hashes
from scoring.neural.contexts import ContextCounts
from scoring.neural.masked import MaskedScorer
from scoring.neural.resumable import EVERY_PIECE, Parts
from scoring.neural.student import Student, norms_read
from scoring.scorers.settings import Bert, BertFast
from scoring.scorers.sides import score_sides
from scoring.tables import in_slices

# A student saves nothing unless the corpus has this many times the pieces that it learns from.
WORTHWHILE = 1.5


def score(table: Path, output: Path, settings: BertFast) -> None:
    found: dict[str, Any] = {"held_out": {}}
    used = []

    def scores(sentences: pl.Series) -> pl.Series:
        teacher = MaskedScorer(
            Bert(**settings.model_dump(exclude={"kind", "sample", "check", "seed"}))
        )
        norms_read(teacher)  # refuses an unfit model before any slow work
        used.append(Parts(output, settings, teacher.about))
        result, check = _approximated(sentences, teacher, used[-1], settings)
        found.update(teacher.about)
        found["held_out"][sentences.name] = check
        print(
            f"bert-fast: Spearman correlation {check['spearman']} with exact scores, on "
            f"{check['sentences']:,} held-out {sentences.name} sentences.",
            file=sys.stderr,
        )
        return result

    score_sides(scores, table, output, settings, costly=True, found=found)
    used[-1].delete()


def _approximated(
    sentences: pl.Series, teacher: MaskedScorer, parts: Parts, settings: BertFast
) -> tuple[pl.Series, dict[str, Any]]:
    distinct = sentences.unique()
    hashes = text_hashes(distinct, "bert-fast", settings.seed)
    distinct = distinct.gather(np.argsort(hashes))
    held_out = distinct.tail(settings.check)
    exact = parts.scores(held_out, teacher.score, EVERY_PIECE, "exactly scoring")
    teacher.try_int8()

    counts, lengths = ContextCounts(), []
    for block in in_slices(distinct, 20_000):
        windows = teacher.windows(block.to_list())
        counts.add(windows)
        owners = np.array([window.sentence for window in windows], dtype=np.intp)
        lengths.append(np.bincount(owners, [len(each.scored) for each in windows], len(block)))
    pieces = np.cumsum(np.concatenate(lengths))
    taught = min(int(np.searchsorted(pieces, settings.sample)) + 1, len(distinct) - len(held_out))

    has_student = bool(taught and pieces[-1] > WORTHWHILE * settings.sample)
    if has_student:
        sample, costs = parts.computed(
            distinct.head(taught),
            lambda some: teacher.piece_costs(teacher.windows(some)),
            EVERY_PIECE,
            "labelling",
        )
        windows = teacher.windows(sample.to_list())
        student = Student(teacher, counts, windows, costs, settings.seed)
        rest = distinct[taught:]
        corpus = hashlib.sha256(
            np.sort(hashes).data
        ).hexdigest()  # the student depends on all of it
        scores = pl.concat(
            [
                pl.Series(teacher.totals(windows, costs, taught)),
                parts.scores(rest, student.score, passes=1, key=corpus),
            ]
        )
        distinct = pl.concat([sample, rest])
    else:
        scores = parts.scores(distinct, teacher.score, EVERY_PIECE)

    both = pl.DataFrame({"exact": exact, "fast": scores.tail(len(held_out))})
    agreement = spearman(both, ["exact"])["exact"]["fast"]
    check = {
        "sentences": len(held_out),
        "spearman": None if agreement is None else round(agreement, 4),
        "student": has_student,
    }
    return sentences.replace_strict(distinct, scores), check
