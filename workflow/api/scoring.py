"""`gradatim.score` and `gradatim.fit`: the pipeline's scorers on a table in memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from gradatim.scoring.corpus.cleaning.language_id import check_direction
from gradatim.scoring.corpus.cleaning.rules import normalised
from gradatim.scoring.corpus.languages import find_languages, find_roles, standard_code
from gradatim.scoring.corpus.readers.entry import on_one_line
from gradatim.scoring.errors import InputError
from gradatim.scoring.scorers import running
from gradatim.scoring.scorers.inputs import Pairs
from gradatim.scoring.scorers.saved import FITTED, check_reusable, describe_fit, fitted_scorer
from gradatim.scoring.storage.files import SIDES, write_json
from gradatim.scoring.storage.tables import read_table, write_table
from gradatim.workflow.api.direct_scoring import named_scorer, ranked_scores


def score(
    pairs: Any, scorer: str | Path, *, languages: tuple[str, str] | None = None, **settings: Any
) -> pl.DataFrame:
    """Returns each pair's `difficulty` and `percentile`, row for row. No pair is rejected.

    `pairs` is a Polars, pandas or Arrow table with `source` and `target`, or with columns named for the
    `languages`. `scorer` is a kind, and `settings` are its keys in config.yaml, such as `side="both"`.
    It may also be the Path that `fit` returned.
    """
    saved = scorer if isinstance(scorer, Path) else None
    if saved and settings:
        raise InputError("a fitted scorer has its settings already.")
    chosen = fitted_scorer(saved) if saved else named_scorer(str(scorer), settings)
    codes = _standard_codes(languages)
    text = _text_of(pairs, codes)
    if text.is_empty():
        return pl.DataFrame(schema=dict.fromkeys(["difficulty", "percentile"], pl.Float64))
    with _as_corpus(text, codes) as train:
        scores = ranked_scores(chosen, train, train.with_name("scorer"), saved)
        return read_table(scores, "difficulty", "percentile")


def fit(
    pairs: Any,
    scorer: str,
    folder: str | Path,
    *,
    languages: tuple[str, str] | None = None,
    **settings: Any,
) -> Path:
    """Fits a scorer to the pairs, saves it in a new `folder`, and returns that for `score` to take."""
    chosen, saved, codes = named_scorer(scorer, settings), Path(folder), _standard_codes(languages)
    text = _text_of(pairs, codes)
    check_reusable(chosen)
    if saved.exists() and any(saved.iterdir()):
        raise InputError(f"{saved} is not empty. Name a new folder.")
    if text.is_empty():
        raise InputError("there are no pairs to fit to.")
    with _as_corpus(text, codes) as train:
        running.fit(chosen, Pairs(train, saved / FITTED, train.with_name("parts")))
    describe_fit(chosen, saved)
    return saved


def _standard_codes(languages: tuple[str, str] | None) -> tuple[str, str] | None:
    try:
        return (standard_code(languages[0]), standard_code(languages[1])) if languages else None
    except (ValueError, IndexError) as error:
        raise InputError(f"`languages` must be two codes, as in ('fr', 'en'): {error}") from None


@contextmanager
def _as_corpus(text: pl.DataFrame, codes: tuple[str, str] | None) -> Iterator[Path]:
    """Yields the train.parquet of a temporary corpus."""
    with TemporaryDirectory(prefix="gradatim-") as name:
        write_table(text, Path(name, "train.parquet"))
        summary = {"languages": codes, "read_by_part": {"train": len(text)}}
        write_json(Path(name, "summary.json"), summary)
        yield Path(name, "train.parquet")


def _text_of(pairs: Any, codes: tuple[str, str] | None) -> pl.DataFrame:
    """The pairs as the pipeline's train.parquet would hold them."""
    table = pairs.collect() if isinstance(pairs, pl.LazyFrame) else pl.DataFrame(pairs)
    places = find_roles(table.columns) or (codes and find_languages(tuple(table.columns), codes))
    if not places:
        raise InputError(
            f"the table needs the columns `source` and `target`. It has {table.columns[:12]}."
        )
    sides = {}
    for side, column in zip(SIDES, (table.to_series(place) for place in places), strict=True):
        if len(column) and not isinstance(column.dtype, pl.String | pl.Categorical | pl.Enum):
            raise InputError(f"the column `{column.name}` holds {column.dtype}, and not text.")
        for row in column.is_null().arg_true().head(1):
            raise InputError(f"`{column.name}` is missing in row {row:,}. Drop or fill such rows.")
        sides[side] = normalised(on_one_line(column.cast(pl.String)))
    text = pl.DataFrame(sides).with_columns(id=pl.int_range(pl.len()), origin=pl.lit("the table"))
    if codes and len(text):
        check_direction(text, codes)
    return text
