"""Makes pairs of monolingual target-side text, with the reverse model."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from gradatim.scoring.corpus.cleaning.entry_checks import EvenSample
from gradatim.scoring.corpus.cleaning.language_id import can_judge
from gradatim.scoring.corpus.cleaning.rules import normalised
from gradatim.scoring.corpus.readers.entry import tidy
from gradatim.scoring.corpus.readers.text import read_lines
from gradatim.scoring.corpus.settings import SYNTHETIC_ORIGIN
from gradatim.scoring.errors import InputError
from gradatim.scoring.progress import progress_bar
from gradatim.scoring.storage.blocks import rechunked
from gradatim.scoring.storage.tables import read_table, sample_rows, write_blocks, write_table
from gradatim.train.engine.checkpoints import Checkpoint

BLOCK_SENTENCES = 5000


def check_monolingual(texts: dict[str, Path], language: str, real_pairs: Path) -> int:
    """Stops if a file is in another language than the sources of `real_pairs`. Returns the lines in all."""
    is_known = can_judge(sample_rows(real_pairs, "source").to_series(), language)
    return sum(_checked_length(name, path, language, is_known) for name, path in texts.items())


def back_translate(
    model: Path,
    texts: dict[str, Path],
    language: str,
    beam: int,
    parts: Path,
    output: Path,
    total: int | None = None,
) -> None:
    """Writes a pair for every line of `texts`, which gives each file by its name in the settings.

    `parts` is a folder for this model and beam alone, in which finished blocks outlive an interruption.
    """
    translator = Checkpoint.load(model).translator()

    def sources_of(targets: list[str]) -> pl.Series:
        name = hashlib.sha256("\n".join(targets).encode()).hexdigest()[:32]
        if not (part := parts / f"{name}.parquet").exists():
            write_table(pl.DataFrame({"source": translator.translate(targets, beam)}), part)
        return normalised(read_table(part).to_series())

    with progress_bar(desc="back-translating", total=total, unit=" sentences") as bar:

        def translated(pairs: pl.DataFrame) -> pl.DataFrame:
            distinct = pairs["target"].unique(maintain_order=True)
            sources = sources_of(distinct.to_list())
            bar.update(len(pairs))
            return pairs.with_columns(source=pairs["target"].replace_strict(distinct, sources))

        blocks = (block for name, path in texts.items() for block in _read(name, path, language))
        write_blocks(map(translated, rechunked(blocks, BLOCK_SENTENCES)), output)


def _checked_length(name: str, path: Path, language: str, is_known: bool) -> int:
    spread = EvenSample()
    for block in _read(name, path, language):
        spread.add(block)
    if is_known and not can_judge(spread.pairs["target"], language):
        raise InputError(
            f"{name} does not read as {language}. `monolingual` text must be in the target language."
        )
    return spread.seen


def _read(name: str, path: Path, language: str) -> Iterator[pl.DataFrame]:
    for lines in read_lines(path, (language,)):
        pairs = lines.select(
            source=pl.lit(""),
            target="text",
            origin=pl.lit(SYNTHETIC_ORIGIN + name),
            line="line",
            reason=pl.lit(None, pl.String),
        )
        pairs = tidy(pairs, unescape=True)
        yield pairs.with_columns(normalised(pairs["target"]))
