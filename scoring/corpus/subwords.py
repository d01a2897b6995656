"""SentencePiece BPE, learned on train alone."""

import io
import itertools
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import sentencepiece

from scoring.corpus.settings import SYNTHETIC_ORIGIN, SubwordSettings
from scoring.curriculum.shard_folder import BOS, EOS, PAD, SYNTHETIC_TAG, UNK
from scoring.hashing import pair_hashes
from scoring.storage import written_aside
from scoring.tables import SIDES, read_table, write_table

RESERVED_PIECES = 4 + 256  # control symbols and bytes
CHARACTER_COVERAGE = 0.9995


def learn_subwords(
    train: Path, model: Path, settings: SubwordSettings, threads: int, side: str = "source"
) -> None:
    """From both sides if the subwords are joint, and otherwise from `side`."""
    pairs = read_table(train, *SIDES)
    if len(pairs) > settings.sample:
        pairs = pairs[np.argsort(pair_hashes(pairs, "subwords", 0))[: settings.sample]]
    # BPE merges within words only, so word counts hold all that it needs.
    counts = (
        pl.concat([pairs[each] for each in SIDES if settings.joint or each == side])
        .str.split(" ")
        .explode(empty_as_null=False)
        .rename("word")
        .value_counts(name="count")
        .filter(pl.col("word") != "")
        .sort("word")
    )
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
    with written_aside(model) as scratch:
        scratch.write_bytes(proto.getvalue())


def _spellable(counts: pl.DataFrame, size: int) -> list[tuple[str, int]]:
    """The words without their rare characters, which are left to byte pieces.

    SentencePiece's own coverage setting fails when an alphabet such as Chinese outgrows `size`.
    """
    characters = (
        counts.select(
            pl.col("word").str.split("").alias("character"), pl.col("count").cast(pl.Int64)
        )
        .explode("character", empty_as_null=False)
        .group_by("character")
        .agg(pl.sum("count"))
        .sort("count", "character", descending=True)
    )
    before = (pl.col("count").cum_sum() - pl.col("count")) / pl.sum("count")
    common = characters.filter(before < CHARACTER_COVERAGE).head((size - RESERVED_PIECES) * 3 // 4)
    rare = characters["character"][len(common) :].to_list()
    if rare:
        counts = counts.with_columns(pl.col("word").str.replace_many(rare, [" "]))
    return list(counts.iter_rows())


class Encoder:
    def __init__(self, models: list[Path], threads: int) -> None:
        """`models` is the joint one, or the source's and the target's."""
        self._processors = {
            side: sentencepiece.SentencePieceProcessor(
                model_proto=model.read_bytes(), num_threads=threads
            )
            for side, model in zip(SIDES, (models[0], models[-1]), strict=True)
        }
        self.vocabulary: int = max(each.get_piece_size() for each in self._processors.values())

    def encode(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """`id`, `source_ids` and `target_ids`. A back-translated source starts with its tag."""
        pieces = {side: self._processors[side].encode(pairs[side].to_list()) for side in SIDES}
        for row in pairs["origin"].str.starts_with(SYNTHETIC_ORIGIN).arg_true():
            pieces["source"][row].insert(0, SYNTHETIC_TAG)
        return pairs.select("id", **{f"{side}_ids": _as_series(pieces[side]) for side in SIDES})


def _as_series(pieces: list[list[int]]) -> pl.Series:
    offsets = np.cumsum([0, *map(len, pieces)])
    flat = np.fromiter(itertools.chain.from_iterable(pieces), np.int32, offsets[-1])
    return pl.Series(pa.LargeListArray.from_arrays(offsets, flat))


def encode_pairs(train: Path, models: list[Path], output: Path, threads: int) -> None:
    encoder = Encoder(models, threads)
    blocks = map(encoder.encode, read_table(train, "id", *SIDES, "origin").iter_slices(50_000))
    write_table(pl.concat(blocks), output, {"vocabulary": encoder.vocabulary})
