"""Two files, one a language: plain lines, WIT3 `train.tags`, or the `<seg>`s of WIT3 XML and WMT SGML."""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import polars as pl

from scoring.corpus.readers.pairs import in_blocks, is_blank
from scoring.corpus.readers.text import TextFile
from scoring.errors import InputError

# Such files are test sets of some thousand sentences, and are read whole.
SEGMENTS_LIMIT = 250_000_000
_STARTS_SEGMENTS = re.compile(
    r"(?i)\s*<(\?xml|!doctype|mteval|(src|ref|tst)set|doc\b[^>]*>\s*(<p>\s*)?<seg)\b"
)
_STARTS_TAGS = re.compile(r"\s*<(doc|url)\b")
_METADATA = (
    r"^\s*(</?doc\b|<(url|keywords|speaker|talkid|title|description|reviewer|translator)\b"
    r"|</?transcript>\s*$)"
)
_SEGMENT = re.compile(
    r"(?i)<doc\b([^>]*)>"
    r"|<seg\b([^>]*)(?:(?<=/)>|>((?:[^<]++|<(?!/?seg\b))*+)(</seg\s*>|))"  # attributes, text, end
)
_IDENTIFIER = re.compile(r"""(?i)\b(?:doc)?id\s*=\s*["']?([^"'\s>]+)""")


def has_segments(file: TextFile) -> bool:
    return bool(_STARTS_SEGMENTS.match(file.start()))


def read_aligned(source: TextFile, target: TextFile) -> Iterator[pl.DataFrame]:
    starts = source.start(), target.start()
    if all(_STARTS_SEGMENTS.match(start) for start in starts):
        return _read_segments(source, target)
    return _zip_lines(source, target, _sentences(source, starts[0]), _sentences(target, starts[1]))


def _sentences(file: TextFile, start: str) -> Iterator[pl.DataFrame]:
    """Blocks of `line` and `text`; from `train.tags`, also each sentence's `talk` number."""
    if _STARTS_SEGMENTS.match(start):
        return iter([pl.DataFrame(_segments(file), ["doc", "id", "line", "text"], orient="row")])
    return _read_ahead(_talk_lines(file) if _STARTS_TAGS.match(start) else file.lines())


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


def _segments(file: TextFile) -> list[tuple[str, str, int, str]]:
    """Each segment's document, id, line and text. SGML holds bare `&`, so no XML parser will do."""
    blocks = []
    for _, block in file.blocks():
        blocks.append(block)
        if sum(map(len, blocks)) > SEGMENTS_LIMIT:
            raise InputError(
                f"{file} is over the limit of {SEGMENTS_LIMIT:,} characters for a file of <seg>s. "
                "Split it, or give its sentences as plain lines."
            )
    text = "".join(blocks)
    blocks.clear()
    segments = []
    document, line, counted = "", 1, 0
    for match in _SEGMENT.finditer(text):
        line += text.count("\n", counted, match.start())
        counted = match.start()
        found = _IDENTIFIER.search(match[1] or match[2] or "")
        identifier = found[1] if found else ""
        if match[1] is not None:
            document = identifier
        elif match[4] == "":
            raise InputError(f"{file}, line {line:,}: this <seg> is never closed.")
        else:
            segments.append((document, identifier, line, (match[3] or "").strip()))
    if not segments:
        raise InputError(f"{file} holds no <seg>. A TMX file goes under `file`.")
    return segments


def _read_segments(source: TextFile, target: TextFile) -> Iterator[pl.DataFrame]:
    left, right = _segments(source), _segments(target)
    if len(left) != len(right):
        raise InputError(f"{source} has {len(left):,} segments but {target} has {len(right):,}.")
    by_key = {segment[:2]: segment for segment in right}
    if len(by_key) == len(right) and by_key.keys() == {segment[:2] for segment in left}:
        right = [by_key[segment[:2]] for segment in left]
    for one, other in zip(left, right, strict=True):
        if one[:2] != other[:2]:
            raise InputError(
                f"{source} and {target} are out of step: segment '{one[1]}' of document '{one[0]}' "
                f"(line {one[2]:,}) stands against segment '{other[1]}' of document '{other[0]}'."
            )
    return in_blocks(
        (one[2], one[3], other[3], None) for one, other in zip(left, right, strict=True)
    )
