"""SentencePiece BPE, learned on train alone, or a user's own model."""

import io
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import polars as pl
import sentencepiece

from gradatim.scoring.corpus.settings import SubwordSettings
from gradatim.scoring.curriculum.sentences import Sentences
from gradatim.scoring.curriculum.vocabulary import BOS, EOS, PAD, UNK, Vocabulary
from gradatim.scoring.errors import InputError
from gradatim.scoring.storage.blocks import map_in_threads, summed_counts
from gradatim.scoring.storage.files import BLOCK_ROWS, SIDES, atomic_path
from gradatim.scoring.storage.hashing import pair_hashes, sample_by_hash
from gradatim.scoring.storage.tables import map_table, sample_rows
from gradatim.scoring.text.chunks import Chunks

RESERVED_PIECES = 4 + 256  # control symbols and bytes
CHARACTER_COVERAGE = 0.9995
MOST_UNKNOWN = 0.1


def learn_subwords(
    train: Path,
    model: Path,
    settings: SubwordSettings,
    threads: int,
    side: Literal["source", "target"] = "source",
) -> None:
    """Learns a BPE model from both sides if the subwords are joint, and otherwise from `side`."""
    if settings.model:
        own = settings.model if isinstance(settings.model, str) else settings.model[side]
        _adopt(Path(own).expanduser(), train, model, SIDES if own == settings.model else (side,))
        return
    counts = _word_counts(train, settings.sample, SIDES if settings.joint else (side,))
    proto = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(f"{word}\t{count}" for word, count in _spellable(counts, settings.size)),
        input_format="tsv",
        model_writer=proto,
        model_type="bpe",
        vocab_size=settings.size,
        hard_vocab_limit=False,  # a small corpus gets a smaller vocabulary
        character_coverage=1.0,
        byte_fallback=True,
        normalization_rule_name="identity",
        max_sentence_length=1 << 20,
        pad_id=PAD,
        unk_id=UNK,
        bos_id=BOS,
        eos_id=EOS,
        num_threads=threads,
        minloglevel=2,
    )
    size = sentencepiece.SentencePieceProcessor(model_proto=proto.getvalue()).get_piece_size()
    if size < settings.size:
        print(
            f"{train} gives {size:,} subwords, not the {settings.size:,} asked for.",
            file=sys.stderr,
        )
    with atomic_path(model) as scratch:
        scratch.write_bytes(proto.getvalue())


def _adopt(own: Path, train: Path, model: Path, sides: Sequence[str]) -> None:
    """Copies a user's model, if it suits the text."""
    content = own.read_bytes()
    try:
        processor = Vocabulary(content).processor
    except (RuntimeError, ValueError) as error:
        raise InputError(
            f"{own} is not a SentencePiece model. Name the .model or .spm file, not the .vocab."
        ) from error
    spread = sample_rows(train, *sides)
    for side in sides:
        pieces = Sentences.from_lists(processor.encode(spread[side].to_list())).pieces
        if (unknown := int((pieces == processor.unk_id()).sum())) > MOST_UNKNOWN * len(pieces):
            raise InputError(
                f"{own} spells {unknown / len(pieces):.0%} of the {side} pieces as unknown. Check its "
                "language; for a model of each side, write `model: {source: FILE, target: FILE}`."
            )
    with atomic_path(model) as scratch:
        scratch.write_bytes(content)


def _word_counts(train: Path, sample: int, sides: Sequence[str]) -> pl.DataFrame:
    """Counts the words of a sample. BPE merges only within words, so it needs nothing more."""

    def hashed(pairs: pl.DataFrame) -> pl.DataFrame:
        return pairs.select(sides).with_columns(hash=pair_hashes(pairs, "subwords", 0))

    def counted(pairs: pl.DataFrame) -> pl.DataFrame:
        chunks = Chunks.of(pl.concat([pairs[side] for side in sides]))
        return pl.DataFrame({"word": chunks.distinct, "count": chunks.counts()})

    chosen = sample_by_hash(map_table(hashed, train, *SIDES), sample)
    counts = summed_counts(map_in_threads(counted, chosen.iter_slices(BLOCK_ROWS)))
    return counts.filter(pl.col("word") != "").sort("word")


def _spellable(counts: pl.DataFrame, size: int) -> list[tuple[str, int]]:
    """The words without their rare characters, which are left to byte pieces.

    SentencePiece's own coverage setting fails when an alphabet such as Chinese outgrows `size`.
    """
    characters = _character_counts(counts).sort("count", "character", descending=True)
    before = (pl.col("count").cum_sum() - pl.col("count")) / pl.sum("count")
    common = characters.filter(before < CHARACTER_COVERAGE).head((size - RESERVED_PIECES) * 3 // 4)
    rare = characters["character"][len(common) :].to_list()
    if rare:
        counts = counts.with_columns(pl.col("word").str.replace_many(rare, [" "]))
    return list(counts.iter_rows())


def _character_counts(counts: pl.DataFrame) -> pl.DataFrame:
    totals = np.zeros(sys.maxunicode + 1)
    for words, times in counts.iter_slices(BLOCK_ROWS):
        points = np.frombuffer(words.str.join().item().encode("utf-32-le"), "<u4")
        weights = np.repeat(times.to_numpy(), words.str.len_chars().to_numpy())
        totals += np.bincount(points, weights, len(totals))
    found = np.flatnonzero(totals)
    return pl.DataFrame(
        {"character": map(chr, found), "count": totals[found].astype(np.int64)},
        {"character": pl.String, "count": pl.Int64},
    )
