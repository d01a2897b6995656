"""The training pairs as text, easiest first."""

from contextlib import ExitStack
from pathlib import Path
from typing import IO

import polars as pl

from gradatim.scoring.curriculum.ranking import ranks
from gradatim.scoring.storage.blocks import map_in_threads
from gradatim.scoring.storage.external_sort import external_sort
from gradatim.scoring.storage.files import SIDES, atomic_path
from gradatim.scoring.storage.tables import table_blocks

BUCKET_PAIRS = 1_000_000


def write_sorted_text(
    train: Path, raw: Path, source: Path, target: Path, share: float = 1.0
) -> None:
    """Writes the easiest `share` of the pairs, easiest first, as two aligned text files."""
    _write_sorted(train, raw, {source: ["source"], target: ["target"]}, share)


def write_sorted_tsv(train: Path, raw: Path, output: Path, share: float = 1.0) -> None:
    _write_sorted(train, raw, {output: list(SIDES)}, share)


def write_tsv(rows: pl.DataFrame, stream: IO[bytes]) -> None:
    """Writes rows without quoting, since reading has turned all tabs and line breaks into spaces."""
    rows.write_csv(stream, include_header=False, separator="\t", quote_style="never")


def _write_sorted(train: Path, raw: Path, files: dict[Path, list[str]], share: float) -> None:
    places = ranks(train, raw)
    left = int(((places + 1) / len(places) <= share).sum())
    blocks = (block for _, block in table_blocks(train, *SIDES))
    with ExitStack() as stack:
        scratches = [stack.enter_context(atomic_path(path)) for path in files]
        streams = [stack.enter_context(scratch.open("wb")) for scratch in scratches]
        for bucket in external_sort(blocks, places, BUCKET_PAIRS, scratches[0].parent):
            kept, left = bucket[:left], max(0, left - len(bucket))
            work = zip(map(kept.select, files.values()), streams, strict=True)
            list(map_in_threads(lambda each: write_tsv(*each), work))
