"""Teaches `bert-fast`'s student on a sample, checks it, and scores the rest with it."""

import hashlib
import sys
from collections.abc import Iterator

import numpy as np
import polars as pl

from gradatim.scoring.correlation import spearman
from gradatim.scoring.curriculum.sentences import Rows
from gradatim.scoring.models.pretrained.contexts import ContextCounts
from gradatim.scoring.models.pretrained.masked import MaskedNetwork
from gradatim.scoring.models.pretrained.student import Student, norms_read
from gradatim.scoring.scorers.bert_fast import BertFast
from gradatim.scoring.scorers.inputs import Scored, Text
from gradatim.scoring.scorers.resumable import EVERY_PIECE, ResumableParts
from gradatim.scoring.storage.blocks import in_slices
from gradatim.scoring.storage.hashing import sample_by_hash, text_hashes
from gradatim.scoring.storage.tables import Shard, read_table, write_table

# A student saves nothing unless the corpus has this many times the pieces that it learns from.
WORTHWHILE = 1.5
# Contexts are counted in this many sentences. More would overfill the table of counts.
COUNTED_SENTENCES = 200_000
_KNOWN, _COUNTED, _STUDENT = "known.parquet", "counted.parquet", "student.pt"


def fit(settings: BertFast, text: Text) -> None:
    teacher = MaskedNetwork(settings.network_options)
    norms_read(teacher)  # refuses an unfit model before any slow work
    parts, sample = ResumableParts(text.pairs.parts, teacher.about), _sample(settings, text)
    held_out = sample.tail(settings.check)
    exact = parts.scores(held_out, teacher.score, EVERY_PIECE, "exactly scoring")
    teacher.try_int8()

    taught = _taught(sample, teacher, settings)
    if len(taught):
        taught, costs = parts.computed(
            taught,
            lambda some: teacher.piece_costs(teacher.windows(some)),
            EVERY_PIECE,
            "labelling",
        )
        windows = teacher.windows(taught.to_list())
        student = Student(teacher, ContextCounts(sample, teacher))
        student.learn(windows, costs, settings.seed)
        student.save(text.fitted / _STUDENT)
        write_table(sample.to_frame(), text.fitted / _COUNTED)
        labels = pl.Series(teacher.totals(windows, costs, len(taught)))
        fast = parts.scores(held_out, student.score, 1, "checking", _digest(text))
    else:
        labels = pl.Series(dtype=pl.Float64)
        fast = parts.scores(held_out, teacher.score, EVERY_PIECE, "checking")
    known = {"text": pl.concat([taught, held_out]), "score": pl.concat([labels, fast])}
    write_table(pl.DataFrame(known), text.fitted / _KNOWN)

    agreement = spearman(pl.DataFrame({"exact": exact, "fast": fast}), ["exact"])["exact"]["fast"]
    agreement = agreement and round(agreement, 4)
    check = {"sentences": len(held_out), "spearman": agreement, "student": bool(len(taught))}
    text.pairs.notes.update(teacher.about)
    text.pairs.notes.setdefault("held_out", {})[text.side] = check
    print(
        f"bert-fast: Spearman correlation {agreement} with exact scores, on "
        f"{len(held_out):,} held-out {text.side} sentences.",
        file=sys.stderr,
    )


def scores(settings: BertFast, text: Text, shard: Shard) -> Iterator[Scored]:
    teacher, known = MaskedNetwork(settings.network_options), read_table(text.fitted / _KNOWN)
    teacher.try_int8()
    parts = ResumableParts(text.pairs.parts, teacher.about)
    if not (text.fitted / _STUDENT).exists():
        return parts.side_scores(text, shard, teacher.score, EVERY_PIECE, known)
    counted = read_table(text.fitted / _COUNTED).to_series()
    student = Student(teacher, ContextCounts(counted, teacher))
    student.load(text.fitted / _STUDENT)
    return parts.side_scores(text, shard, student.score, 1, known, _digest(text))


def _sample(settings: BertFast, text: Text) -> pl.Series:
    """Distinct sentences, in a seeded order."""

    def hashed(_: Rows, sentences: pl.Series) -> pl.DataFrame:
        distinct = sentences.unique()
        hashes = text_hashes(distinct, "bert-fast", settings.seed)
        return distinct.to_frame().with_columns(hash=hashes)

    sample = sample_by_hash(text.map(hashed), COUNTED_SENTENCES)
    return sample.unique("hash").sort("hash")[text.side]


def _taught(sample: pl.Series, teacher: MaskedNetwork, settings: BertFast) -> pl.Series:
    """The sentences that a student learns from; none if it would save nothing."""
    lengths = np.empty(0)
    for block in in_slices(sample, 5000):
        windows = teacher.windows(block.to_list())
        owners = np.array([window.sentence for window in windows], dtype=np.intp)
        found = np.bincount(owners, [len(each.scored) for each in windows], len(block))
        lengths = np.append(lengths, found)
        if lengths.sum() > WORTHWHILE * settings.sample:
            enough = int(np.searchsorted(np.cumsum(lengths), settings.sample)) + 1
            return sample.head(max(0, min(enough, len(sample) - settings.check)))
    return sample.clear()


def _digest(text: Text) -> str:
    """Identifies a student by the sentences whose contexts were counted for it."""
    return hashlib.sha256((text.fitted / _COUNTED).read_bytes()).hexdigest()
