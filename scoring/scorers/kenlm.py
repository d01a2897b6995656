"""`kenlm`: negative log-probability in nats, under an n-gram model that did not see the sentence."""

import sys
import tempfile
from pathlib import Path
from typing import Any

import polars as pl

from scoring.corpus.clean import normalised
from scoring.corpus.readers.text import read_lines
from scoring.errors import InputError
from scoring.hashing import text_hashes
from scoring.ngrams import query
from scoring.ngrams.cross_fit import cross_fitted_costs, sampled
from scoring.ngrams.index import NgramIndex
from scoring.ngrams.kneser_ney import estimate, write_arpa
from scoring.rewrite import rewrite_matching
from scoring.scorers.settings import Kenlm
from scoring.scorers.sides import check_known, reduced, score_sides, tokens


def score(table: Path, output: Path, settings: Kenlm) -> None:
    output.parent.mkdir(parents=True, exist_ok=True)
    fallbacks: dict[str, Any] = {}

    def costs(side: pl.Series) -> pl.Series:
        sentences = _spaced(side, settings)
        if model := settings.file_for("model", side.name):
            general = _costs_under(model, sentences, check=True)
        else:
            general, orders = cross_fitted_costs(
                sentences,
                settings.order,
                settings.folds,
                settings.sample,
                settings.seed,
                output.parent,
            )
            _note_fallback(fallbacks, side.name, sorted(orders))
        if text := settings.file_for("in_domain", side.name):
            with tempfile.TemporaryDirectory(dir=output.parent, prefix=".arpa-") as folder:
                orders_in_domain = _estimate_from(text, Path(folder, "model"), settings)
                _note_fallback(fallbacks, f"in-domain {side.name}", orders_in_domain)
                return _costs_under(Path(folder, "model"), sentences) - general
        return general

    score_sides(
        lambda side: reduced(costs(side), side, settings),
        table,
        output,
        settings,
        costly=True,
        found={"fallback_discounts": fallbacks},
    )


def _spaced(sentences: pl.Series, settings: Kenlm) -> pl.Series:
    """Tokens joined by spaces, as kenlm reads them."""
    joined = tokens(settings.unit).cast(pl.List(pl.String)).list.join(" ")
    spaced = sentences.to_frame().lazy().select(joined).collect(engine="streaming").to_series()
    # kenlm would read these as its own symbols, and NUL as a space.
    return rewrite_matching(spaced, r"<(/?s|unk|UNK)>|\x00", _escaped)


def _escaped(texts: pl.Series) -> pl.Series:
    return texts.str.replace_all("<(/?s|unk|UNK)>", "&lt;${1}&gt;").str.replace_all(
        r"\x00", "\ufffd"
    )


def _costs_under(path: Path, sentences: pl.Series, check: bool = False) -> pl.Series:
    model = query.load(path)
    if check:
        check_known(path, model, sentences, "space")
    return pl.Series(query.costs(model, sentences))


def _estimate_from(text: Path, arpa: Path, settings: Kenlm) -> list[int]:
    """Writes the model of a text file, and gives the orders that fell back on fixed discounts."""
    lines = normalised(read_lines(text)["text"])
    if not (lines != "").any():
        raise InputError(f"{text} is empty.")
    sentences = _spaced(lines.filter(lines != ""), settings)
    chosen = sampled(text_hashes(sentences, "in-domain", settings.seed), settings.sample)
    index = NgramIndex.of(sentences.filter(chosen), settings.order)
    model = estimate(index, index.counts())
    write_arpa(index, model, arpa)
    return model.fallback_orders


def _note_fallback(fallbacks: dict[str, Any], text: str, orders: list[int]) -> None:
    if orders:
        fallbacks[text] = orders
        cause = f"the {text} text is too small or too regular for Kneser-Ney discounts"
        print(f"kenlm: {cause} at orders {orders}; using 0.5, 1 and 1.5.", file=sys.stderr)
