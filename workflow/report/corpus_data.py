"""What the pages read from a corpus's folder. Of a large corpus they read a sample."""

import hashlib
from functools import cache
from pathlib import Path

import polars as pl

from gradatim.scoring.storage.blocks import compacted
from gradatim.scoring.storage.files import SIDES, read_json
from gradatim.scoring.storage.tables import read_table, stored_metadata, table_blocks
from gradatim.workflow.jobs import paths
from gradatim.workflow.report.page import SHOWN_CHARACTERS, Json
from gradatim.workflow.report.score_summary import SAMPLE_PAIRS, easy_medium_hard

EXAMPLE_PAIRS = 4


def about_corpus(name: str, credits: Json) -> Json:
    summary = read_json(Path(paths.SUMMARY.format(corpus=name)))
    del summary["format"]
    return {"name": name, **credits, **summary, "sha256": digests(name)}


def is_current(corpus: Json) -> bool:
    """Whether a report's `corpus` is still what the corpus's tables hold."""
    today = digests(corpus["name"])
    return "sha256" in corpus and today.items() <= corpus["sha256"].items()


@cache
def digests(corpus: str) -> dict[str, str]:
    """The SHA-256 of each of the corpus's tables that exists, by file name."""
    found = {}
    for table in map(Path, paths.split_tables(corpus)):
        if table.exists():
            with table.open("rb") as stream:
                found[table.name] = hashlib.file_digest(stream, "sha256").hexdigest()
    return found


def scores_path(corpus: str, scorer: str) -> Path:
    return Path(paths.SCORES.format(corpus=corpus, scorer=scorer))


def sample_of(path: Path, pairs: int, *columns: str) -> pl.DataFrame:
    """The same rows of any table with a row for each of the `pairs`."""
    stride = -(-pairs // SAMPLE_PAIRS)
    blocks = table_blocks(path, *columns)
    return pl.concat(
        compacted(rows.gather_every(stride, -start % stride)) for start, rows in blocks
    )


def shortened(table: pl.DataFrame) -> pl.DataFrame:
    text = pl.col(pl.String)
    cut = text.str.head(SHOWN_CHARACTERS) + "…"
    is_short = text.str.len_chars() <= SHOWN_CHARACTERS
    return table.with_columns(pl.when(is_short).then(text).otherwise(cut))


def examples(corpus: str, scorer: str) -> dict[str, list[Json]]:
    scores, train = scores_path(corpus, scorer), Path(paths.TRAIN.format(corpus=corpus))
    ranks = read_table(scores, "percentile").with_row_index("row")

    def pair(row: int) -> pl.DataFrame:
        # Scores are in the order of train.parquet.
        text = shortened(read_table(train, *SIDES, start=row, rows=1))
        return read_table(scores, start=row, rows=1).hstack(text)

    return {
        name: pl.concat(map(pair, group["row"])).fill_nan(None).to_dicts()
        for name, group in easy_medium_hard(ranks, "percentile", EXAMPLE_PAIRS).items()
    }


def scorer_settings(corpus: str, scorer: str) -> Json | None:
    settings: Json | None = stored_metadata(scores_path(corpus, scorer)).get("scorer")
    return settings
