"""The page of a corpus: what cleaning removed, its lengths, and its scores. It trains nothing."""

from pathlib import Path

import numpy as np
import polars as pl

from gradatim.scoring.correlation import spearman
from gradatim.scoring.storage.files import SIDES
from gradatim.scoring.text.word_counts import count_words
from gradatim.workflow.jobs import paths
from gradatim.workflow.report import charts, corpus_data
from gradatim.workflow.report.near_duplicates import near_duplicate_summary
from gradatim.workflow.report.page import Charts, Json, write_page
from gradatim.workflow.report.rejected import rejected_groups
from gradatim.workflow.report.score_summary import QUANTILES

BINS = 40
# A histogram's last bar takes in this share of the pairs, so that one outlier cannot flatten it.
TAIL = 0.001
LIKE_LENGTH = 0.85


def write_report(corpus: str, scorers: list[str], credits: Json, page: Path, numbers: Path) -> None:
    report = gather(corpus, scorers, credits)
    write_page("corpus_page", report, corpus_charts(report), page, numbers)


def gather(name: str, scorers: list[str], credits: Json) -> Json:
    corpus = corpus_data.about_corpus(name, credits)
    pairs = corpus["kept"]["train"]
    text = corpus_data.sample_of(Path(paths.TRAIN.format(corpus=name)), pairs, *SIDES)
    lengths = pl.DataFrame({f"{side} words": count_words(text[side]) for side in SIDES})
    scores = pl.DataFrame(
        corpus_data.sample_of(corpus_data.scores_path(name, scorer), pairs, "difficulty")
        .to_series()
        .alias(scorer)
        for scorer in scorers
    )
    correlations = spearman(scores.hstack(lengths), scorers)
    return {
        "corpus": corpus,
        "sampled_pairs": len(text),
        "rejected": rejected_groups(
            Path(paths.REJECTED.format(corpus=name)), corpus["rejected"], corpus["read"]
        ),
        "near_duplicates": near_duplicate_summary(
            Path(paths.NEAR_DUPLICATES.format(corpus=name)), Path(paths.TRAIN.format(corpus=name))
        ),
        "lengths": {column.name: distribution(column) for column in lengths},
        "correlations": correlations,
        "scorers": {
            scorer: {
                **distribution(scores[scorer]),
                "like_length": _like_length(correlations[scorer], lengths.columns),
                "settings": corpus_data.scorer_settings(name, scorer),
                "examples": corpus_data.examples(name, scorer),
            }
            for scorer in scorers
        },
    }


def _like_length(correlations: dict[str, float | None], lengths: list[str]) -> float | None:
    closest = max((correlations[name] or 0 for name in lengths), key=abs)
    return closest if abs(closest) >= LIKE_LENGTH else None


def distribution(column: pl.Series) -> Json:
    values = column.cast(pl.Float64).to_numpy()
    low, high = np.quantile(values, [TAIL, 1 - TAIL], method="nearest")
    width = (high - low) / BINS or 1.0
    # Bars that each hold the same number of whole values.
    width = np.ceil(width) if (values == values.round()).all() else width
    counts = np.bincount(((values.clip(low, high) - low) // width).astype(np.intp))
    return {
        "mean": float(values.mean()),
        "quantiles": {name: float(np.quantile(values, at)) for name, at in QUANTILES.items()},
        "bins": [
            {"start": low + at * width, "end": low + (at + 1) * width, "share": count / len(values)}
            for at, count in enumerate(counts.tolist())
        ],
    }


def corpus_charts(report: Json) -> Charts:
    found = {
        f"length-{name.split()[0]}": charts.histogram(side["bins"], name.capitalize())
        for name, side in report["lengths"].items()
    }
    for name, scorer in report["scorers"].items():
        found[f"score-{name}"] = charts.histogram(scorer["bins"], f"Difficulty by {name}")
    return {name: {"": chart} for name, chart in found.items()}
