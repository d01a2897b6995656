"""Estimates `kenlm`'s n-gram models, and scores sentences with them."""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from gradatim.scoring.corpus.cleaning.rules import normalised
from gradatim.scoring.corpus.readers.text import read_lines
from gradatim.scoring.curriculum.sentences import Rows
from gradatim.scoring.errors import InputError
from gradatim.scoring.models.ngrams import query
from gradatim.scoring.models.ngrams.cross_fit import cross_fitted_costs
from gradatim.scoring.models.ngrams.index import NgramIndex
from gradatim.scoring.models.ngrams.kneser_ney import estimate, write_arpa
from gradatim.scoring.scorers.inputs import Pairs, Scored, Text
from gradatim.scoring.scorers.kenlm import Kenlm
from gradatim.scoring.storage.blocks import map_in_threads
from gradatim.scoring.storage.hashing import sample_by_hash, text_hashes
from gradatim.scoring.storage.tables import Shard, read_table, row_count, write_table
from gradatim.scoring.text.rewrite import rewrite_matching
from gradatim.scoring.text.tokens import reduced, tokens

_SAMPLE, _GENERAL, _IN_DOMAIN = "sample.parquet", "general.arpa", "in-domain.arpa"


def fit(settings: Kenlm, text: Text) -> None:
    settings.check_installed(row_count(text.table))
    text.pairs.notes.setdefault("fallback_discounts", {})
    if not settings.file_for("model", text.side):
        _cross_fit(settings, text)
    if in_domain := settings.file_for("in_domain", text.side):
        orders = _estimate_from(settings, in_domain, text.fitted / _IN_DOMAIN)
        _note_fallback(text.pairs, f"in-domain {text.side}", orders)


def scores(settings: Kenlm, text: Text, shard: Shard) -> Iterator[Scored]:
    own = settings.file_for("model", text.side)
    general, in_domain = own or text.fitted / _GENERAL, text.fitted / _IN_DOMAIN
    models = {path: query.load(path) for path in (general, in_domain) if path.exists()}
    sampled, sample_costs = np.empty(0, dtype=np.int64), np.empty(0)
    if own:
        text.check_known(own, models[own], settings.unit)
    else:
        sampled, sample_costs = (each.to_numpy() for each in read_table(text.fitted / _SAMPLE))

    def scored(rows: Rows, sentences: pl.Series) -> Scored:
        here = slice(*np.searchsorted(sampled, [rows[0], rows[-1] + 1]))
        costs = np.full(len(rows), np.nan)
        costs[sampled[here] - rows[0]] = sample_costs[here]
        if models:
            spaced, is_left = _spaced(settings, sentences), np.isnan(costs)
            if general in models:
                costs[is_left] = query.costs(models[general], spaced.filter(is_left))
            if in_domain in models:
                costs = query.costs(models[in_domain], spaced) - costs
        return text.result(rows, reduced(pl.Series(costs), sentences, settings))

    return text.pairs.with_progress(text.map(scored, shard), shard)


def _cross_fit(settings: Kenlm, text: Text) -> None:
    def hashed(rows: Rows, sentences: pl.Series) -> pl.DataFrame:
        return _hashed(settings, sentences, "n-gram folds").with_columns(row=rows)

    sample = sample_by_hash(text.map(hashed), settings.sample)
    rows, hashes = sample.select("row"), sample["hash"].to_numpy()
    index = NgramIndex.of(sample.drop_in_place("text"), settings.order)
    rest = text.fitted / _GENERAL if len(rows) < row_count(text.table) else None
    costs, orders = cross_fitted_costs(index, hashes % np.uint64(settings.folds), rest)
    write_table(rows.with_columns(cost=costs), text.fitted / _SAMPLE)
    _note_fallback(text.pairs, text.side, sorted(orders))


def _estimate_from(settings: Kenlm, path: Path, arpa: Path) -> list[int]:
    """Writes the model of a text file, and gives the orders that fell back on fixed discounts."""

    def hashed(block: pl.DataFrame) -> pl.DataFrame:
        lines = normalised(block["text"])
        return _hashed(settings, lines.filter(lines != ""), "in-domain")

    sample = sample_by_hash(map_in_threads(hashed, read_lines(path)), settings.sample)
    if sample.is_empty():
        raise InputError(f"{path} is empty.")
    index = NgramIndex.of(sample.drop_in_place("text"), settings.order)
    model = estimate(index, index.counts())
    write_arpa(index, model, arpa)
    return model.fallback_orders


def _hashed(settings: Kenlm, sentences: pl.Series, purpose: str) -> pl.DataFrame:
    """Adds a hash of each sentence's words, which samples it and gives its fold, so copies stay together."""
    spaced = _spaced(settings, sentences)
    return pl.DataFrame({"text": spaced, "hash": text_hashes(spaced, purpose, settings.seed)})


def _spaced(settings: Kenlm, sentences: pl.Series) -> pl.Series:
    """Tokens joined by spaces, as kenlm reads them."""
    joined = tokens(settings.unit).cast(pl.List(pl.String)).list.join(" ")
    spaced = sentences.to_frame().select(joined).to_series()
    # kenlm would read these as its own symbols, and NUL as a space.
    return rewrite_matching(spaced, r"<(/?s|unk|UNK)>|\x00", _escaped)


def _note_fallback(pairs: Pairs, text: str, orders: list[int]) -> None:
    if orders:
        pairs.notes["fallback_discounts"][text] = orders
        cause = f"the {text} text is too small or too regular for Kneser-Ney discounts"
        print(f"kenlm: {cause} at orders {orders}; using 0.5, 1 and 1.5.", file=sys.stderr)


def _escaped(texts: pl.Series) -> pl.Series:
    return texts.str.replace_all("<(/?s|unk|UNK)>", "&lt;${1}&gt;").str.replace_all(
        r"\x00", "\ufffd"
    )
