"""Makes pairs of monolingual target-side text, with the reverse model."""

from pathlib import Path

import polars as pl

from scoring.corpus.clean import normalised
from scoring.corpus.identify import can_judge
from scoring.corpus.read import tidy
from scoring.corpus.readers.text import read_lines
from scoring.corpus.settings import SYNTHETIC_ORIGIN
from scoring.errors import InputError
from scoring.progress import progress_bar
from scoring.tables import SIDES, in_slices, read_table, write_table
from train.checkpoints import Checkpoint

BLOCK_SENTENCES = 5000


def back_translate(
    model: Path, texts: dict[str, Path], language: str, beam: int, output: Path
) -> None:
    """`texts` gives each file by the name that the settings use. Nothing is dropped here."""
    corpus = model.parents[4]  # of data/{corpus}/runs/{recipe}/{arm}/{seed}/model.pt
    is_known = can_judge(read_table(corpus / "train.parquet", "source").to_series(), language)
    pairs = pl.concat(_read(name, path, language, is_known) for name, path in texts.items())
    translator = Checkpoint.load(model).translator()
    distinct, translations = pairs["target"].unique(maintain_order=True), []
    with progress_bar(desc="back-translating", total=len(distinct), unit=" sentences") as bar:
        for block in in_slices(distinct, BLOCK_SENTENCES):
            translations += translator.translate(block.to_list(), beam)
            bar.update(len(block))
    sources = pairs["target"].replace_strict(distinct, normalised(pl.Series(translations)))
    write_table(
        pairs.with_columns(source=sources).select(*SIDES, "origin", "line", "reason"), output
    )


def _read(name: str, path: Path, language: str, is_known: bool) -> pl.DataFrame:
    lines = read_lines(path, (language,)).select(
        "line",
        source=pl.lit(""),
        target="text",
        origin=pl.lit(SYNTHETIC_ORIGIN + name),
        reason=pl.lit(None, pl.String),
    )
    pairs = tidy(lines, unescape=True)
    if is_known and not can_judge(pairs["target"], language):
        raise InputError(
            f"{name} does not read as {language}. `monolingual` text must be in the target language."
        )
    return pairs.with_columns(normalised(pairs["target"]))
