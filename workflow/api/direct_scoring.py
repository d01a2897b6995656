"""Runs the pipeline's scoring stages in this process, without Snakemake."""

from pathlib import Path
from typing import Any

import polars as pl

from gradatim.scoring.corpus.encode import encode_pairs
from gradatim.scoring.corpus.settings import SubwordSettings
from gradatim.scoring.corpus.subwords import learn_subwords
from gradatim.scoring.curriculum.ranking import rank_scores
from gradatim.scoring.scorers import running
from gradatim.scoring.scorers.base import Scorer
from gradatim.scoring.scorers.inputs import Pairs
from gradatim.scoring.scorers.saved import FITTED, describe_fit
from gradatim.workflow.jobs.scorer_plan import HARD_FIRST
from gradatim.workflow.settings.config import load_settings


def named_scorer(name: str, settings: dict[str, Any]) -> Scorer:
    if name.endswith(HARD_FIRST):
        name, settings = "reverse", {"of": name.removesuffix(HARD_FIRST), **settings}
    return load_settings({"scorers": {"scorer": {"kind": name, **settings}}}).scorers["scorer"]


def ranked_scores(scorer: Scorer, train: Path, folder: Path, saved: Path | None = None) -> Path:
    """Returns the path of the ranked scores, which it makes in `folder` unless they are there.

    The scorer is fitted to `train`, or else takes the fit that is `saved` in another such folder.
    """
    raw, scores = folder / "raw.parquet", folder / "scores.parquet"
    if scores.exists():
        return scores
    others = {
        used: ranked_scores(named_scorer(used, {}), train, folder / f"used-{number}")
        for number, used in enumerate(scorer.scorers_used())
    }
    table = _pieces(train) if scorer.reads_pieces() else train
    pairs = Pairs(table, (saved or folder) / FITTED, folder / "parts", others)
    if saved:
        running.score_as_fitted(scorer, pairs, raw)
    else:
        running.score(scorer, pairs, raw)
        describe_fit(scorer, folder)
    rank_scores(train, raw, scores)
    return scores


def _pieces(train: Path) -> Path:
    pieces, subwords = train.with_name("pieces.parquet"), train.with_name("subwords.model")
    if not pieces.exists():
        learn_subwords(train, subwords, SubwordSettings(), pl.thread_pool_size())
        encode_pairs(train, [subwords], pieces, by_word=True)
    return pieces
