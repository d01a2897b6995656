"""From a corpus's files to its train, dev, test and rejected tables, and a summary of what was done."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from gradatim.scoring.corpus.cleaning.entry_checks import EntryChecks
from gradatim.scoring.corpus.cleaning.leaks import leak_warnings
from gradatim.scoring.corpus.cleaning.spilled_corpus import IS_KEPT, IS_TRAIN, SpilledCorpus
from gradatim.scoring.corpus.readers.parts import read_parts
from gradatim.scoring.corpus.settings import PARTS, CorpusData
from gradatim.scoring.curriculum.shard_folder import OTHER_REFERENCES
from gradatim.scoring.errors import InputError
from gradatim.scoring.storage.blocks import compacted, map_in_threads
from gradatim.scoring.storage.external_sort import spill_in
from gradatim.scoring.storage.files import write_json
from gradatim.scoring.storage.tables import PAIR_COLUMNS, table_blocks, write_blocks


def prepare_corpus(
    corpus: CorpusData,
    paths: dict[str, Path],
    folder: Path,
    synthetic: Path | None = None,
    reverse: bool = False,
) -> None:
    """Reads, cleans and splits a corpus. `paths` gives the file for each location in its entries.

    Noise and `synthetic` pairs join train after the split, and `reverse` swaps the sides after it. So
    none changes dev or test, and a reverse model never sees them.
    """
    warnings: list[str] = []
    with spill_in(folder) as spill:
        spilled = SpilledCorpus(corpus, spill, has_synthetic=synthetic is not None)
        inputs = list(_read(corpus, paths, spilled, warnings))
        read = {
            part: sum(each["pairs"] for each in inputs if each["part"] == part) for part in PARTS
        }
        for part, expected in corpus.expected.items():
            if read[part] != expected:
                warnings.append(
                    f"{part} should have {expected:,} pairs, but {read[part]:,} were read."
                )
        warnings += spilled.clean()
        _check_some_kept(spilled, read["train"])
        spilled.split()
        warnings += leak_warnings(spilled, corpus, reverse)
        if corpus.noise:
            read["noise"] = spilled.spoil(corpus.noise)
            warnings += [warning for warning in spilled.clean() if warning not in warnings]
            _check_some_kept(spilled, read["train"])
            warnings.append(
                f"`noise` spoiled {read['noise']:,} training pairs on purpose, before cleaning saw them."
            )
        if synthetic:
            spilled.begin_synthetic()
            blocks = (block for _, block in table_blocks(synthetic))
            read["back_translated"] = spilled.add(blocks, "train", unescape=False)
            warnings += spilled.clean()
        kept = _write_tables(spilled, folder, reverse)
    rejected = kept.pop("rejected")
    summary = {
        "languages": corpus.languages[::-1] if reverse else corpus.languages,
        "read": sum(read.values()),
        "read_by_part": read,
        "inputs": inputs,
        "kept": kept,
        "rejected": _reasons(spilled),
    }
    write_json(folder / "summary.json", {**summary, "warnings": warnings})
    for warning in warnings:
        print(f"Warning: {warning}", file=sys.stderr)
    counts = ", ".join(
        f"{count:,} {name}" for name, count in {**kept, "rejected": rejected}.items()
    )
    print(f"{folder.name}: read {summary['read']:,} pairs: {counts}", file=sys.stderr)


def _read(
    corpus: CorpusData, paths: dict[str, Path], spilled: SpilledCorpus, warnings: list[str]
) -> Iterator[dict[str, Any]]:
    for part, reading in read_parts(corpus, paths):
        checks = EntryChecks(reading, part, corpus.languages)
        pairs = spilled.add(reading.blocks, part, reading.unescape, checks.add)
        warnings += [*reading.warnings, *checks.warnings()]
        yield {
            "origin": reading.origin,
            "part": part,
            "pairs": pairs,
            "by_line": reading.is_by_line,
        }


def _check_some_kept(spilled: SpilledCorpus, read: int) -> None:
    if not spilled.facts.select((IS_TRAIN & IS_KEPT).any()).item():
        counts = ", ".join(f"{count:,} {reason}" for reason, count in _reasons(spilled).items())
        raise InputError(f"all {read:,} training pairs were rejected: {counts}.")


def _reasons(spilled: SpilledCorpus) -> dict[str, int]:
    counts = spilled.facts["reason"].drop_nulls().value_counts().cast({"reason": pl.String})
    return dict(counts.sort("count", "reason", descending=[True, False]).rows())


def _write_tables(spilled: SpilledCorpus, folder: Path, reverse: bool) -> dict[str, int]:
    """Writes the four tables, and returns each one's number of pairs."""
    tables = {part: IS_KEPT & (pl.col("part") == part) for part in PARTS} | {"rejected": ~IS_KEPT}
    masks = spilled.facts.select(**tables)

    def write(name: str) -> None:
        columns = [*PAIR_COLUMNS, "reason"] if name == "rejected" else PAIR_COLUMNS
        # The other references translate the source, so a reversed corpus has no use for them.
        more = [OTHER_REFERENCES] if name in spilled.reference_keys and not reverse else []
        swap = {"source": "target", "target": "source"} if reverse else {}
        blocks = (
            block.with_columns(**swap).select(*columns, *more)
            for block in spilled.pairs(masks[name], *more)
        )
        write_blocks(
            blocks if name == "train" else map(compacted, blocks), folder / f"{name}.parquet"
        )

    list(map_in_threads(write, tables))
    return {name: int(masks[name].sum()) for name in tables}
