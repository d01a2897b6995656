"""Pairs up the sentences of two files, one a language: plain lines, WIT3 `train.tags` or segments."""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import polars as pl

from gradatim.scoring.corpus.readers.pairs import is_blank
from gradatim.scoring.corpus.readers.segments import has_segments, read_segments, segments_of
from gradatim.scoring.corpus.readers.text import TextFile
from gradatim.scoring.errors import InputError

_STARTS_TAGS = re.compile(r"\s*<(doc|url)\b")
_METADATA = (
    r"^\s*(</?doc\b|<(url|keywords|speaker|talkid|title|description|reviewer|translator)\b"
    r"|</?transcript>\s*$)"
)


def read_aligned(source: TextFile, target: TextFile) -> Iterator[pl.DataFrame]:
    if has_segments(source) and has_segments(target):
        return read_segments(source, target)
    return _zip_lines(source, target, _sentences(source), _sentences(target))


def has_plain_lines(file: TextFile) -> bool:
    return not has_segments(file) and not _STARTS_TAGS.match(file.start)


def _sentences(file: TextFile) -> Iterator[pl.DataFrame]:
    """Blocks of `line` and `text`; from `train.tags`, also each sentence's `talk` number."""
    if has_segments(file):
        return iter([pl.DataFrame(segments_of(file), ["doc", "id", "line", "text"], orient="row")])
    return _read_ahead(_talk_lines(file) if _STARTS_TAGS.match(file.start) else file.lines())


def _read_ahead(blocks: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Reads the next block in a thread, so that the two files are unpacked side by side."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, blocks, None)
        while (block := coming.result()) is not None:
            coming = pool.submit(next, blocks, None)
            yield block


def _talk_lines(file: TextFile) -> Iterator[pl.DataFrame]:
    talks = 0
    for block in file.lines():
        numbers = talks + block["text"].str.contains(r"^\s*<talkid>").cum_sum()
        talks = numbers[-1]
        yield block.with_columns(talk=numbers).filter(~pl.col("text").str.contains(_METADATA))


def _zip_lines(
    source: TextFile, target: TextFile, *sides: Iterator[pl.DataFrame]
) -> Iterator[pl.DataFrame]:
    """Pairs the lines up. Blank lines after the last pair are not pairs."""
    waiting = [pl.DataFrame(), pl.DataFrame()]
    held_blanks: list[pl.DataFrame] = []
    paired = 0
    while True:
        waiting = [
            block if len(block) else next(filter(len, side), block)
            for block, side in zip(waiting, sides, strict=True)
        ]
        count = min(map(len, waiting))
        if not count:
            break
        left, right = (block[:count] for block in waiting)
        waiting = [block[count:] for block in waiting]
        paired += count
        if "talk" in left and "talk" in right and (slips := left["talk"] != right["talk"]).any():
            raise InputError(
                f"{source} and {target} are out of step: the talk before line "
                f"{left['line'].filter(slips)[0]:,} of the first has unequal numbers of sentences."
            )
        pairs = left.select(
            "line", source="text", target=right["text"], reason=pl.lit(None, pl.String)
        )
        filled = _filled_length(pairs, "source", "target")
        if filled:
            yield from held_blanks
            held_blanks.clear()
            yield pairs[:filled]
        held_blanks.append(pairs[filled:])

    counts = [paired + _lines_left(block, side) for block, side in zip(waiting, sides, strict=True)]
    if counts[0] != counts[1]:
        raise InputError(
            f"{source} has {counts[0]:,} lines but {target} has {counts[1]:,}. "
            "Line n of one must translate line n of the other."
        )


def _filled_length(block: pl.DataFrame, *columns: str) -> int:
    """The block's length without its last rows that are blank in all these columns."""
    filled = ~pl.all_horizontal(is_blank(pl.col(columns)))
    if block.tail(1).select(filled).item():
        return len(block)
    return int(block.select((filled.arg_true().max() + 1).fill_null(0)).item())


def _lines_left(first: pl.DataFrame, rest: Iterator[pl.DataFrame]) -> int:
    seen = count = 0
    for blocks in ([first], rest):
        for block in filter(len, blocks):
            if filled := _filled_length(block, "text"):
                count = seen + filled
            seen += len(block)
    return count
