"""Cleans, scores and cuts a crawl with the pipeline's own stages, and writes what is kept."""

import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from gradatim.scoring.corpus.near_duplicates import find_near_duplicates
from gradatim.scoring.corpus.prepare import prepare_corpus
from gradatim.scoring.corpus.readers.entry import line_based_files
from gradatim.scoring.corpus.settings import CorpusData
from gradatim.scoring.errors import InputError
from gradatim.scoring.scorers.base import Scorer
from gradatim.scoring.storage.files import read_json
from gradatim.scoring.storage.provenance import file_digest, value_digest
from gradatim.scoring.storage.tables import read_table, table_blocks, write_blocks
from gradatim.workflow.api.direct_scoring import ranked_scores
from gradatim.workflow.filtering.cut import cut_rule
from gradatim.workflow.filtering.folder import NUMBERS, PAGE, REJECTED, WORK, corpus_folder
from gradatim.workflow.filtering.kept_files import copy_kept_lines, kept_names, write_kept_tsv
from gradatim.workflow.report.filter_page import write_report
from gradatim.workflow.report.near_duplicates import near_duplicate_summary

_REASON = pl.Enum(["score", "near_duplicate"])


@dataclass(frozen=True)
class Filtering:
    scorer: Scorer
    keep: float | None = None  # percent of the pairs that pass cleaning
    cut: float | None = None  # the highest difficulty to keep; with neither, the scores decide
    saved: Path | None = None  # an earlier run's fitted scorer
    drops_near_duplicates: bool = False

    def cut_chosen_by(self) -> str:
        if self.keep:
            return "--keep"
        return "--like" if self.saved else "the scores"


def filter_corpus(corpus: CorpusData, filtering: Filtering, output: Path) -> None:
    if filtering.keep is None and filtering.cut is None:
        cut_rule(filtering.scorer)  # refuses before any work
    entry = corpus.train[0]
    paths = {name: Path(name) for name in entry.locations()}
    files = line_based_files(entry, corpus.languages, paths)
    names = kept_names(files, next(iter(paths.values())), corpus.languages)
    if taken := {REJECTED, PAGE, NUMBERS}.intersection(names):
        raise InputError(f"an input cannot be called {min(taken)}, which the filter writes.")
    with corpus_folder(output, list(paths.values())) as tables:
        train, near = tables / "train.parquet", tables / "near_duplicates.parquet"
        prepare_corpus(corpus, paths, tables)
        find_near_duplicates({"train": train}, near)
        scoring = output / WORK / _scoring_name(filtering, train)
        scores = ranked_scores(filtering.scorer, train, scoring, filtering.saved)
        shutil.rmtree(scoring / "parts", ignore_errors=True)
        verdicts, cut = _verdicts(scores, filtering, near)
        (output / NUMBERS).unlink(missing_ok=True)  # its presence says that the folder is whole
        is_kept = verdicts["reason"].is_null()
        if files:
            rows = _rows(tables, is_kept)
            for file, name in zip(files, names, strict=True):
                copy_kept_lines(file, rows, output / name)
        else:
            write_kept_tsv(corpus, paths, train, is_kept, output / names[0])
        write_blocks(_rejected_pairs(tables, verdicts), output / REJECTED)
        about = {
            "files": names,
            "scorer": filtering.scorer.model_dump(),
            "fitted": str(
                filtering.saved.resolve() if filtering.saved else scoring.relative_to(output)
            ),
            "cut": cut,
            "cut_chosen_by": filtering.cut_chosen_by(),
            "near_duplicates": near_duplicate_summary(near, train),
        }
        summary = read_json(tables / "summary.json")
        write_report(
            about, summary, verdicts, train, output / REJECTED, output / PAGE, output / NUMBERS
        )
    kept, read = is_kept.sum(), summary["read"]
    print(
        f"Kept {kept:,} of {read:,} pairs ({kept / read:.1%}). See {output / PAGE}.",
        file=sys.stderr,
    )


def _scoring_name(filtering: Filtering, train: Path) -> str:
    scorer, fit = filtering.scorer, filtering.saved and str(filtering.saved.resolve())
    digests = [file_digest(path) for path in (train, *scorer.files())]
    return f"{scorer.kind}-{value_digest([scorer.version, scorer.model_dump(), digests, fit])}"


def _verdicts(table: Path, filtering: Filtering, near: Path) -> tuple[pl.DataFrame, float]:
    """Returns the scores with each pair's `reason`, if it has one, and the highest difficulty to keep."""
    scores = read_table(table, "difficulty", "percentile")
    difficulty = scores["difficulty"]
    if filtering.keep is not None:
        is_cut = scores["percentile"] > max(filtering.keep / 100, 1 / len(scores))
        cut = float(difficulty.filter(~is_cut).to_numpy().max())
    else:
        cut = cut_rule(filtering.scorer).cut(difficulty) if filtering.cut is None else filtering.cut
        is_cut = difficulty > cut
    is_repeat = pl.repeat(False, len(scores), eager=True)
    if filtering.drops_near_duplicates:
        # A pair is no repeat of one that its score rejects.
        ids, repeats = read_table(table, "id").to_series(), read_table(near, "id", "original")
        repeats = repeats.filter(~is_cut.gather(ids.search_sorted(repeats["original"])))
        is_repeat.scatter(ids.search_sorted(repeats["id"]), True)
    cut_reason, repeat_reason = (pl.lit(name, _REASON) for name in _REASON.categories)
    reason = pl.when(is_cut).then(cut_reason).when(is_repeat).then(repeat_reason)
    return scores.with_columns(reason=reason), cut


def _rows(tables: Path, is_kept: pl.Series) -> pl.DataFrame:
    """Every row that was read, in order, with its `line` and `is_kept`."""
    scored = read_table(tables / "train.parquet", "line").with_columns(is_kept=is_kept)
    cleaned = read_table(tables / REJECTED, "line").with_columns(is_kept=False)
    return scored.merge_sorted(cleaned, "line")


def _rejected_pairs(tables: Path, verdicts: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Blocks of the pairs that cleaning rejected, and then of those that passed it and were cut."""
    for _, block in table_blocks(tables / REJECTED):
        yield block.with_columns(difficulty=pl.lit(None, pl.Float64))
    for start, block in table_blocks(tables / "train.parquet"):
        judged = block.hstack(
            verdicts[start : start + len(block)].select(
                pl.col("reason").cast(pl.String), "difficulty"
            )
        )
        yield judged.drop_nulls("reason")
