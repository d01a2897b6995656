"""The page of a corpus: what cleaning removed, its lengths, and its scores. It trains nothing."""

from pathlib import Path

import polars as pl

from gradatim.scoring.correlation import spearman
from gradatim.scoring.storage.files import SIDES
from gradatim.scoring.text.word_counts import count_words
from gradatim.workflow.jobs import paths
from gradatim.workflow.report import corpus_data, pair_tables
from gradatim.workflow.report.built_pages import experiment_names
from gradatim.workflow.report.distribution import distribution
from gradatim.workflow.report.drawing.charts import histogram
from gradatim.workflow.report.drawing.svg import Charts
from gradatim.workflow.report.near_duplicates import near_duplicate_summary
from gradatim.workflow.report.page import Json, Page
from gradatim.workflow.report.rejected import rejected_groups
from gradatim.workflow.report.score_summary import QUANTILES
from gradatim.workflow.report.tables.table import Column, Table, Tables, number

LIKE_LENGTH = 0.85


def write_report(
    corpus: str, scorers: list[str], credits: Json, page: Path, numbers: Path, is_whole: bool = True
) -> None:
    """A page that is not whole does without near-duplicates, which an experiment never looks for."""
    page_of(gather(corpus, scorers, credits, is_whole)).write(page, numbers, corpus)


def gather(name: str, scorers: list[str], credits: Json, is_whole: bool) -> Json:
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
    correlations = spearman(scores.hstack(lengths), scorers) if scorers else {}
    tables = (Path(each.format(corpus=name)) for each in (paths.NEAR_DUPLICATES, paths.TRAIN))
    return {
        "kind": "corpus",
        "corpus": corpus,
        "sampled_pairs": len(text),
        "rejected": rejected_groups(
            Path(paths.REJECTED.format(corpus=name)), corpus["rejected"], corpus["read"]
        ),
        "near_duplicates": near_duplicate_summary(*tables) if is_whole else None,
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


def page_of(report: Json) -> Page:
    links = {"experiments": experiment_names(report["corpus"]["name"])}
    return Page(report, _tables(report), _charts(report), links)


def _tables(report: Json) -> Tables:
    languages, scorers = report["corpus"]["languages"], report["scorers"]
    patterns = report["near_duplicates"]["patterns"] if report["near_duplicates"] else []
    quantiles = [
        [name, each["mean"], *each["quantiles"].values()]
        for name, each in (report["lengths"] | scorers).items()
    ]
    correlations = [[name, *row.values()] for name, row in report["correlations"].items()]
    return {
        **pair_tables.rejected_tables(report["rejected"], languages),
        **pair_tables.pattern_tables(patterns, languages),
        "quantiles": Table([Column("Measure"), *map(number, ["mean", *QUANTILES])], quantiles),
        "correlations": Table(
            [Column("Scorer"), *map(number, [*scorers, *report["lengths"]])], correlations
        ),
        **{
            f"examples-{name}": pair_tables.easy_and_hard(each["examples"], languages)
            for name, each in scorers.items()
        },
    }


def _charts(report: Json) -> Charts:
    found = {
        f"length-{name.split()[0]}": histogram(side["bins"], name.capitalize())
        for name, side in report["lengths"].items()
    }
    for name, scorer in report["scorers"].items():
        found[f"score-{name}"] = histogram(scorer["bins"], f"Difficulty by {name}")
    return {name: {"": chart} for name, chart in found.items()}
