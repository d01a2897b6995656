"""From a corpus's files to its train, dev, test and rejected tables, and a summary of what was done."""

import sys
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from scoring.corpus.alignment import slipped_ranges
from scoring.corpus.clean import clean, normalise, reject, with_keys
from scoring.corpus.identify import can_judge, check_direction, is_foreign
from scoring.corpus.read import INVALID_BYTES, read_entry
from scoring.corpus.readers.pairs import MALFORMED
from scoring.corpus.settings import PARTS, CorpusData
from scoring.corpus.split import split_off
from scoring.errors import InputError
from scoring.storage import write_json
from scoring.tables import PAIR_COLUMNS, SIDES, read_table, write_table

# More unreadable pairs than this is a wrong encoding or format, not damage.
DAMAGE_LIMIT = (10, 0.02)  # pairs, and share of the entry
RANGES_SHOWN = 5


def prepare_corpus(
    corpus: CorpusData,
    paths: dict[str, Path],
    folder: Path,
    synthetic: Path | None = None,
    reverse: bool = False,
) -> None:
    """`paths` gives the file on disk for each location that the corpus's entries name.

    `synthetic` pairs join train after the split, and `reverse` swaps the sides after it. So neither
    changes dev or test, and a reverse model never sees them.
    """
    warnings: list[str] = []
    pairs = _read(corpus, paths, warnings)
    if corpus.clean.normalise:
        pairs = normalise(pairs)
    given = pairs.filter(pl.col("part") != "train")
    train = clean(pairs[: len(pairs) - len(given)], given, corpus.clean)  # train is read first
    if corpus.clean.language:
        train = _reject_foreign(train, corpus.languages, warnings)

    train, rejected = _kept_and_rejected(train)
    if train.is_empty():
        counts = ", ".join(f"{count:,} {reason}" for reason, count in _reasons(rejected).items())
        raise InputError(f"all {len(rejected):,} training pairs were rejected: {counts}.")
    sizes = {
        part: getattr(corpus.split, part) for part in ("test", "dev") if not getattr(corpus, part)
    }
    if sizes := {part: size for part, size in sizes.items() if size != 0}:
        train = train.with_columns(split_off(with_keys(train), sizes, corpus.split.seed))

    tables = {
        part: pl.concat(
            some.filter(pl.col("part") == part).select(PAIR_COLUMNS) for some in (train, given)
        )
        for part in PARTS
    }
    read = _part_sizes(pairs)
    if synthetic:
        added, refused = _kept_and_rejected(
            _cleaned_synthetic(synthetic, len(pairs), tables, corpus, warnings)
        )
        read["back_translated"] = len(added) + len(refused)
        tables["train"] = pl.concat([tables["train"], added.select(PAIR_COLUMNS)])
        rejected = pl.concat([rejected, refused])
    for name, table in {**tables, "rejected": rejected}.items():
        swapped = table.with_columns(source="target", target="source") if reverse else table
        write_table(swapped, folder / f"{name}.parquet")
    kept = {part: len(table) for part, table in tables.items()}
    summary = {
        "languages": corpus.languages[::-1] if reverse else corpus.languages,
        "read": sum(read.values()),
        "read_by_part": read,
        "kept": kept,
        "rejected": _reasons(rejected),
    }
    write_json(folder / "summary.json", {**summary, "warnings": warnings})
    for warning in warnings:
        print(f"Warning: {warning}", file=sys.stderr)
    counts = ", ".join(
        f"{count:,} {name}" for name, count in {**kept, "rejected": len(rejected)}.items()
    )
    print(f"{folder.name}: read {summary['read']:,} pairs: {counts}", file=sys.stderr)


def _kept_and_rejected(pairs: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    is_kept = pl.col("reason").is_null()
    return pairs.filter(is_kept), pairs.filter(~is_kept).select(*PAIR_COLUMNS, "reason")


def _reasons(rejected: pl.DataFrame) -> dict[str, int]:
    counts = rejected["reason"].value_counts()
    return dict(counts.sort("count", "reason", descending=[True, False]).rows())


def _cleaned_synthetic(
    path: Path,
    first_id: int,
    tables: dict[str, pl.DataFrame],
    corpus: CorpusData,
    warnings: list[str],
) -> pl.DataFrame:
    pairs = read_table(path).with_columns(id=first_id + pl.int_range(pl.len()))
    # Behind the real pairs, so that a repeat of one counts as a duplicate.
    both = pl.concat([tables["train"], pairs], how="diagonal_relaxed")
    # Whatever the settings: monolingual text that holds the references is a leak that nobody chose.
    settings = corpus.clean.model_copy(update={"overlap": True, "empty": True})
    pairs = clean(both, pl.concat([tables["dev"], tables["test"]]), settings).tail(len(pairs))
    return _reject_foreign(pairs, corpus.languages, warnings) if settings.language else pairs


def _read(corpus: CorpusData, paths: dict[str, Path], warnings: list[str]) -> pl.DataFrame:
    entries = []
    for part, entry in corpus.entries():
        pairs, aligned = read_entry(entry, corpus.languages, paths)
        warnings += _check_readable(pairs, part)
        check_direction(pairs, corpus.languages)
        if aligned:
            warnings += _check_alignment(pairs)
        entries.append(pairs.with_columns(part=pl.lit(part, pl.Enum(PARTS))))
    pairs = pl.concat(entries).with_columns(id=pl.int_range(pl.len()))
    for part, expected in corpus.expected.items():
        if (count := _part_sizes(pairs)[part]) != expected:
            warnings.append(f"{part} should have {expected:,} pairs, but {count:,} were read.")
    return pairs


def _part_sizes(pairs: pl.DataFrame) -> dict[str, int]:
    return {part: int((pairs["part"] == part).sum()) for part in PARTS}


def _check_readable(pairs: pl.DataFrame, part: str) -> Iterator[str]:
    origin = pairs["origin"][0]
    invalid, malformed = (
        pairs["line"].filter(pairs["reason"] == why) for why in (INVALID_BYTES, MALFORMED)
    )
    many = max(DAMAGE_LIMIT[0], DAMAGE_LIMIT[1] * len(pairs))
    if len(invalid) > many:
        raise InputError(
            f"{origin}: {len(invalid):,} pairs, the first on line {invalid[0]:,}, have bytes that their "
            "file's encoding does not allow. Set the right `encoding`, or save the files as UTF-8."
        )
    if part == "train":
        if len(malformed) > many:
            yield f"{origin}: {len(malformed):,} rows are not pairs, from line {malformed[0]:,} on."
        return
    if len(malformed):
        raise InputError(
            f"{origin}, line {malformed[0]:,}, is not a pair, and a {part} set may not lose a line."
        )
    if len(invalid):
        yield f"{origin}: {len(invalid):,} {part} pairs have invalid bytes, from line {invalid[0]:,} on."


def _check_alignment(pairs: pl.DataFrame) -> Iterator[str]:
    if ranges := slipped_ranges(pairs):
        longest = sorted(sorted(ranges, key=lambda ends: ends[0] - ends[1])[:RANGES_SHOWN])
        shown = ", ".join(f"{first:,} to {last:,}" for first, last in longest)
        more = (
            f", and {len(ranges) - len(longest):,} shorter stretches"
            if len(ranges) > len(longest)
            else ""
        )
        yield f"{pairs['origin'][0]}: the two sides look out of step at about lines {shown}{more}."


def _reject_foreign(
    pairs: pl.DataFrame, languages: tuple[str, str], warnings: list[str]
) -> pl.DataFrame:
    for side, language in zip(SIDES, languages, strict=True):
        if can_judge(pairs[side], language):
            pairs = reject(pairs, "wrong_language", is_foreign(pairs[side], language))
        else:
            warnings.append(
                f"most {side} sentences are not recognised as {language}, so none was rejected for its "
                "language. Either `languages` is wrong, or the identifier does not know this one."
            )
    return pairs
