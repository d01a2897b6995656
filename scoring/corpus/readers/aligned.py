"""Pairs up the sentences of two files, one a language: lines, `train.tags`, segments, cues or records."""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import polars as pl

from gradatim.scoring.corpus.fetch.archives import Source
from gradatim.scoring.corpus.languages import is_generic_label
from gradatim.scoring.corpus.readers.json_values import is_json_lines
from gradatim.scoring.corpus.readers.pairs import MALFORMED, is_blank
from gradatim.scoring.corpus.readers.records import has_records, texts_of_records
from gradatim.scoring.corpus.readers.references import JOINT
from gradatim.scoring.corpus.readers.segments import has_segments, read_segments, segments_of
from gradatim.scoring.corpus.readers.subtitles import check_same_cues, cues_of, has_subtitles
from gradatim.scoring.corpus.readers.text import TextFile
from gradatim.scoring.errors import InputError

_STARTS_TAGS = re.compile(r"\s*<(doc|url)\b")
_STARTS_PO = re.compile(r'\s*(#.*\s+)*+msg(id|ctxt) "')
_METADATA = (
    r"^\s*(</?doc\b|<(url|keywords|speaker|talkid|title|description|reviewer|translator)\b"
    r"|</?transcript>\s*$)"
)
_SAMPLE_LINES = 200
_LABEL = re.compile(r"[!-~]*\d[!-~]*|[a-z_-]+")  # an id, a score or a tag


def read_aligned(source: TextFile, target: TextFile, is_held_out: bool) -> Iterator[pl.DataFrame]:
    for file in (source, target):
        _check_not_a_table(file)
    if has_segments(source) and has_segments(target):
        return read_segments(source, target)
    if has_subtitles(source) and has_subtitles(target):
        check_same_cues(source, target)
    return _zip_lines(source, target, _sentences(source, False), _sentences(target, is_held_out))


def _check_not_a_table(file: TextFile) -> None:
    labels = re.split("[,;]", file.head[:200].partition("\n")[0].replace('"', ""))
    is_csv = file.source.extension == "csv" and len(labels) > 1
    if (is_csv and any(map(is_generic_label, labels))) or _STARTS_PO.match(file.head):
        raise not_one_language(file.source)


def not_one_language(file: Source) -> InputError:
    return InputError(
        f"{file} is a table or a catalogue, and not a sentence a line. If it holds both languages, it "
        "goes under `file`. Otherwise save its sentences as plain lines."
    )


def has_a_line_each(file: TextFile) -> bool:
    """Whether each sentence has a line to itself."""
    if has_records(file):
        return is_json_lines(file)
    return not (has_segments(file) or has_subtitles(file))


def has_plain_lines(file: TextFile) -> bool:
    """Whether every line is a sentence and nothing else."""
    return has_a_line_each(file) and not has_records(file) and not _STARTS_TAGS.match(file.start)


def documents_of_lines(file: TextFile) -> Iterator[pl.DataFrame]:
    """Blocks of `line` and `document`, if the file is in one of the formats that mark documents."""
    if has_segments(file):
        yield from (block.select("line", document="doc") for block in _sentences(file, False))
    elif _STARTS_TAGS.match(file.head):
        yield from (block.select("line", document="talk") for block in _talk_lines(file))


def _sentences(file: TextFile, may_be_references: bool) -> Iterator[pl.DataFrame]:
    """Blocks of `line` and `text`; from `train.tags` also `talk` numbers, and from records `id`."""
    if has_records(file):
        return texts_of_records(file)
    if has_segments(file):
        columns = ["doc", "segment", "line", "text"]
        return iter([pl.DataFrame(segments_of(file), columns, orient="row")])
    if has_subtitles(file):
        return iter([cues_of(file)])
    if _STARTS_TAGS.match(file.start):
        return _read_ahead(_talk_lines(file))
    if _has_references(file, may_be_references):
        joined = pl.col("text").str.replace_all("\t", JOINT, literal=True)
        return (block.with_columns(joined) for block in file.lines())
    return _read_ahead(file.lines())


def _has_references(file: TextFile, may_be_references: bool) -> bool:
    """Whether lines hold references between tabs, as sacreBLEU takes them. Other columns stop the run."""
    lines = [line.strip() for line in file.start.split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES]]
    rows = [line.split("\t") for line in lines if "\t" in line]
    if len(rows) < 2 or 2 * len(rows) <= sum(map(bool, lines)):
        return False
    has_labels = 2 * sum(any(map(_LABEL.fullmatch, row)) for row in rows) > len(rows)
    if has_labels or not may_be_references:
        raise InputError(
            f"{file}: most lines hold a tab, so it has several columns, as in {rows[0][:3]}. Keep "
            "only the sentences. A table that holds both languages goes under `file`."
        )
    return True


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
        if "id" in left and "id" in right:
            _check_same_ids(source, target, left, right)
        is_broken = left["text"].is_null() | right["text"].is_null()
        pairs = left.select(
            "line",
            source=pl.col("text").fill_null(""),
            target=right["text"].fill_null(""),
            reason=pl.when(is_broken).then(pl.lit(MALFORMED)),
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


def _check_same_ids(
    source: TextFile, target: TextFile, left: pl.DataFrame, right: pl.DataFrame
) -> None:
    """Stops if the records' ids are shared, but in another order. Each file may also have its own."""
    moved = left.filter((left["id"] != right["id"]) & left["id"].is_in(right["id"].implode()))
    if len(moved):
        raise InputError(
            f"{source} and {target} are out of step: the record with the id {moved['id'][0]} (line "
            f"{moved['line'][0]:,} of the first) is at another place in the second."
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
