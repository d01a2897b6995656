"""`gradatim.score`: the pipeline's scorers on a table in memory."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from gradatim.scoring.corpus.cleaning.language_id import check_direction
from gradatim.scoring.corpus.cleaning.rules import normalised
from gradatim.scoring.corpus.encode import encode_pairs
from gradatim.scoring.corpus.languages import find_languages, find_roles, standard_code
from gradatim.scoring.corpus.readers.entry import on_one_line
from gradatim.scoring.corpus.settings import SubwordSettings
from gradatim.scoring.corpus.subwords import learn_subwords
from gradatim.scoring.curriculum.ranking import rank_scores
from gradatim.scoring.errors import InputError
from gradatim.scoring.scorers import running
from gradatim.scoring.scorers.base import Scorer
from gradatim.scoring.scorers.inputs import Pairs
from gradatim.scoring.storage.files import SIDES, write_json
from gradatim.scoring.storage.tables import read_table, write_table
from gradatim.workflow.jobs.scorer_plan import HARD_FIRST
from gradatim.workflow.settings.config import load_settings


def score(
    pairs: Any, scorer: str, *, languages: tuple[str, str] | None = None, **settings: Any
) -> pl.DataFrame:
    """Returns each pair's `difficulty` and `percentile`, row for row. No pair is rejected.

    `pairs` is a Polars, pandas or Arrow table with `source` and `target`, or with columns named for the
    `languages`. `scorer` is a kind, and `settings` are its keys in config.yaml, such as `side="both"`.
    """
    chosen, text = _scorer(scorer, settings), _text_of(pairs, languages)
    if text.is_empty():
        return pl.DataFrame(schema=dict.fromkeys(["difficulty", "percentile"], pl.Float64))
    with TemporaryDirectory(prefix="gradatim-") as name:
        folder = Path(name)
        write_table(text, folder / "train.parquet")
        write_json(folder / "summary.json", {"read_by_part": {"train": len(text)}})
        return read_table(_ranked(chosen, folder, "asked"), "difficulty", "percentile")


def _scorer(name: str, settings: dict[str, Any]) -> Scorer:
    if name.endswith(HARD_FIRST):
        name, settings = "reverse", {"of": name.removesuffix(HARD_FIRST), **settings}
    return load_settings({"scorers": {"scorer": {"kind": name, **settings}}}).scorers["scorer"]


def _text_of(pairs: Any, languages: tuple[str, str] | None) -> pl.DataFrame:
    """The pairs as the pipeline's train.parquet would hold them."""
    table = pairs.collect() if isinstance(pairs, pl.LazyFrame) else pl.DataFrame(pairs)
    try:
        codes = languages and (standard_code(languages[0]), standard_code(languages[1]))
    except (ValueError, IndexError) as error:
        raise InputError(f"`languages` must be two codes, as in ('fr', 'en'): {error}") from None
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


def _ranked(scorer: Scorer, folder: Path, name: str) -> Path:
    """Scores the folder's train.parquet, and returns the path of the ranked scores."""
    table = train = folder / "train.parquet"
    if scorer.reads_pieces():
        table, subwords = folder / "pieces.parquet", folder / "subwords.model"
        if not table.exists():
            learn_subwords(train, subwords, SubwordSettings(), pl.thread_pool_size())
            encode_pairs(train, [subwords], table, by_word=True)
    others = {
        used: _ranked(_scorer(used, {}), folder, f"{name}-{number}")
        for number, used in enumerate(scorer.scorers_used())
    }
    raw, scores = folder / name / "raw.parquet", folder / name / "scores.parquet"
    running.score(
        scorer, Pairs(table, folder / name / "fitted", folder / name / "parts", others), raw
    )
    rank_scores(train, raw, scores)
    return scores
