"""Times `gradatim run` up to train.parquet: each reader with no cleaning, then the default cleaning."""

import argparse
import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

import openpyxl
import polars as pl

from benchmarks.common import GRADATIM, configure, joined_pairs, timed, write_aligned

Entry = dict[str, str]


def as_table(
    name: str, write: Callable[[pl.DataFrame, Path], object]
) -> Callable[[pl.DataFrame, Path], Entry]:
    def write_table(pairs: pl.DataFrame, folder: Path) -> Entry:
        write(pairs.rename({"source": "fr", "target": "en"}), folder / name)
        return {"file": name}

    return write_table


def write_xlsx(pairs: pl.DataFrame, path: Path) -> None:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in (pairs.columns, *pairs.iter_rows()):
        sheet.append(row)
    book.save(path)


def as_document(
    name: str, start: str, unit: str, end: str, quote: Callable[[str], str] = escape
) -> Callable[[pl.DataFrame, Path], Entry]:
    """A file of `unit`s, each filled with a pair's number, its source and its target."""

    def write(pairs: pl.DataFrame, path: Path) -> None:
        rows = enumerate(pairs.iter_rows())
        units = "".join(unit.format(number, *map(quote, row)) for number, row in rows)
        path.write_text(start + units + end, encoding="utf-8")

    return as_table(name, write)


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def write_shards(pairs: pl.DataFrame, folder: Path) -> Entry:
    for number, shard in enumerate(pairs.iter_slices(len(pairs) // 10)):
        shard.write_parquet(folder / f"train-{number}.parquet")
    return {"file": "train-*.parquet"}


def write_records(pairs: pl.DataFrame, folder: Path) -> Entry:
    for code, side in {"fr": "source", "en": "target"}.items():
        pairs.select(text=side).with_row_index("id").write_ndjson(folder / f"{code}.jsonl")
    return {"fr": "fr.jsonl", "en": "en.jsonl"}


def write_subtitles(pairs: pl.DataFrame, folder: Path) -> Entry:
    number = pl.int_range(1, pl.len() + 1)
    time = (number * 10_000_000).cast(pl.Time).dt.to_string("%H:%M:%S,%3f")
    for code, side in {"fr": "source", "en": "target"}.items():
        cues = pairs.select(pl.format("{}\n{} --> {}\n{}\n\n", number, time, time, side))
        (folder / f"{code}.srt").write_text("".join(cues.to_series()), encoding="utf-8")
    return {"fr": "fr.srt", "en": "en.srt"}


def as_marked_up(line: str) -> Callable[[pl.DataFrame, Path], Entry]:
    def write_marked_up(pairs: pl.DataFrame, folder: Path) -> Entry:
        number = pl.int_range(pl.len())
        lines = pairs.select(
            pl.format(line, *[number] * (line.count("{}") - 1), side).alias(side)
            for side in pairs.columns
        )
        start = pl.DataFrame({side: ['<doc docid="1">'] for side in pairs.columns})
        return write_aligned(pl.concat([start, lines]), folder)

    return write_marked_up


def write_gzipped(pairs: pl.DataFrame, folder: Path) -> Entry:
    entry = write_aligned(pairs, folder)
    timed(folder, "gzip", "-1", *entry.values())
    return {code: f"{name}.gz" for code, name in entry.items()}


WRITERS: dict[str, Callable[[pl.DataFrame, Path], Entry]] = {
    "text": write_aligned,
    "text.gz": write_gzipped,
    "train.tags": as_marked_up(" {}"),
    "sgml": as_marked_up('<seg id="{}">{}</seg>'),
    "tsv": as_table(
        "a.tsv", lambda pairs, path: pairs.write_csv(path, separator="\t", quote_style="never")
    ),
    "csv": as_table("a.csv", pl.DataFrame.write_csv),
    "jsonl": as_table(
        "a.jsonl",
        lambda pairs, path: pairs.select(translation=pl.struct(pl.all())).write_ndjson(path),
    ),
    "parquet": as_table("a.parquet", pl.DataFrame.write_parquet),
    "shards": write_shards,
    "arrow": as_table("a.arrow", pl.DataFrame.write_ipc_stream),
    "json": as_table("a.json", pl.DataFrame.write_json),
    "jsonl-per-language": write_records,
    "chat": as_document(
        "a.jsonl",
        "",
        '{{"messages": [{{"role": "user", "content": {1}}}, {{"role": "assistant", "content": {2}}}]}}\n',
        "",
        quoted,
    ),
    "triple-pipe": as_document("a.txt", "fr ||| en\n", "{1} ||| {2}\n", "", str),
    "po": as_document("a.po", "", 'msgctxt "{0}"\nmsgid {2}\nmsgstr {1}\n\n', "", quoted),
    "srt": write_subtitles,
    "tmx": as_document(
        "a.tmx",
        '<tmx version="1.4"><body>\n',
        '<tu><tuv xml:lang="fr"><seg>{1}</seg></tuv><tuv xml:lang="en"><seg>{2}</seg></tuv></tu>\n',
        "</body></tmx>",
    ),
    "xliff": as_document(
        "a.xlf",
        '<xliff version="1.2"><file source-language="fr" target-language="en"><body>\n',
        '<trans-unit id="{0}"><source>{1}</source><target>{2}</target></trans-unit>\n',
        "</body></file></xliff>",
    ),
    "wmt-xml": as_document(
        "a.xml",
        "<dataset>\n",
        '<doc><src lang="fr"><seg id="1">{1}</seg></src><ref lang="en"><seg id="1">{2}</seg></ref></doc>\n',
        "</dataset>",
    ),
    "xlsx": as_table("a.xlsx", write_xlsx),
    "defaults": write_aligned,
}


def measure(kind: str, pairs: pl.DataFrame) -> str:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        corpus: dict[str, Any] = {
            "languages": ["fr", "en"],
            "train": [WRITERS[kind](pairs, folder)],
        }
        if kind != "defaults":
            corpus |= {"clean": False, "split": {"dev": 0, "test": 0}}
        configure(folder, corpora={"a": corpus})
        seconds, gigabytes = timed(folder, GRADATIM, "run", "-j8", "data/a/train.parquet")
        if f"read {len(pairs):,} pairs" not in (folder / "output.log").read_text():
            raise SystemExit(f"{kind}: wrong number of pairs")
    return f"{seconds:.1f} s, {gigabytes:.1f} GB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds mirror/fren")
    parser.add_argument("--pairs", type=int, nargs="+", default=[1000, 1_000_000])
    parser.add_argument("--only", nargs="+", choices=WRITERS, default=list(WRITERS))
    arguments = parser.parse_args()
    corpora = [joined_pairs(arguments.data, count) for count in arguments.pairs]
    for kind in arguments.only:
        print(
            kind,
            *(f"{len(pairs):,}: {measure(kind, pairs)}" for pairs in corpora),
            sep=" | ",
            flush=True,
        )


if __name__ == "__main__":
    main()
