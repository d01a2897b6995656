"""Estimates `kenlm`'s n-gram models, and scores sentences with them."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gradatim.scoring.curriculum.sentences import Rows
from gradatim.scoring.models.ngrams import query
from gradatim.scoring.models.ngrams.cross_fit import cross_fitted_costs
from gradatim.scoring.models.ngrams.index import NgramIndex
from gradatim.scoring.models.ngrams.kneser_ney import estimate, write_arpa
from gradatim.scoring.scorers.inputs import Pairs, Scored, Text
from gradatim.scoring.scorers.kenlm import Kenlm
from gradatim.scoring.storage.blocks import in_slices, map_in_threads
from gradatim.scoring.storage.files import BLOCK_ROWS
from gradatim.scoring.storage.hashing import sample_by_hash, text_hashes
from gradatim.scoring.storage.tables import Shard, read_table, row_count, write_table
from gradatim.scoring.text.rewrite import rewrite_matching
from gradatim.scoring.text.tokens import Tokenised, reduced

_SAMPLE, _GENERAL, _IN_DOMAIN = "sample.parquet", "general.arpa", "in-domain.arpa"
_FOLDS = "n-gram folds"


def fit(settings: Kenlm, text: Text) -> None:
    settings.check_installed(row_count(text.table))
    text.pairs.notes.setdefault("fallback_discounts", {})
    if not settings.file_for("model", text.side):
        _cross_fit(settings, text)
    if in_domain := settings.file_for("in_domain", text.side):
        sentences = text.pairs.sentences_in(in_domain, text.side)
        orders = _estimate_from(settings, sentences, text.fitted / _IN_DOMAIN)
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
    if not models and settings.reduce == "sum":  # the text need not be read again
        return text.pairs.all_at_once(text.result(sampled, pl.Series(sample_costs)).scores, shard)

    def scored(rows: Rows, sentences: pl.Series) -> Scored:
        here = slice(*np.searchsorted(sampled, [rows[0], rows[-1] + 1]))
        costs = np.full(len(rows), np.nan)
        costs[sampled[here] - rows[0]] = sample_costs[here]
        if models:
            spaced, is_left = _tokenised(settings, sentences).spaced(), np.isnan(costs)
            if general in models:
                costs[is_left] = query.costs(models[general], spaced.filter(is_left))
            if in_domain in models:
                costs = query.costs(models[in_domain], spaced) - costs
        return text.result(rows, reduced(pl.Series(costs), sentences, settings))

    return text.pairs.with_progress(text.map(scored, shard), shard)


def _cross_fit(settings: Kenlm, text: Text) -> None:
    def hashed(rows: Rows, sentences: pl.Series) -> pl.DataFrame:
        return _hashed(settings, sentences, _FOLDS).with_columns(row=rows)

    def tokenised(rows: Rows, sentences: pl.Series) -> tuple[Rows, Tokenised, NDArray[np.uint64]]:
        block = _tokenised(settings, sentences)
        return rows, block, text_hashes(block.spaced(), _FOLDS, settings.seed)

    count = row_count(text.table)
    if count <= settings.sample:
        found = text.map(tokenised)
    else:
        found = map_in_threads(
            lambda some: tokenised(some["row"].to_numpy(), some["text"]),
            sample_by_hash(text.map(hashed), settings.sample).iter_slices(BLOCK_ROWS),
        )
    rows, blocks, hashes = zip(*found, strict=True)
    index, sample = (
        NgramIndex.of(blocks, settings.order),
        pl.DataFrame({"row": np.concatenate(rows)}),
    )
    del blocks
    rest = text.fitted / _GENERAL if len(sample) < count else None
    folds = np.concatenate(hashes) % np.uint64(settings.folds)
    costs, orders = cross_fitted_costs(index, folds, rest)
    write_table(sample.with_columns(cost=costs), text.fitted / _SAMPLE)
    _note_fallback(text.pairs, text.side, sorted(orders))


def _estimate_from(settings: Kenlm, sentences: Iterator[pl.Series], arpa: Path) -> list[int]:
    """Writes the model of some text, and gives the orders that fell back on fixed discounts."""
    hashed = map_in_threads(lambda some: _hashed(settings, some, "in-domain"), sentences)
    sample = sample_by_hash(hashed, settings.sample)
    blocks = map_in_threads(partial(_tokenised, settings), in_slices(sample["text"], BLOCK_ROWS))
    index = NgramIndex.of(list(blocks), settings.order)
    model = estimate(index, index.counts)
    write_arpa(index, model, arpa)
    return model.fallback_orders


def _hashed(settings: Kenlm, sentences: pl.Series, purpose: str) -> pl.DataFrame:
    """Adds a hash of each sentence's words, which samples it and gives its fold, so copies stay together."""
    hashes = text_hashes(_tokenised(settings, sentences).spaced(), purpose, settings.seed)
    return pl.DataFrame({"text": sentences, "hash": hashes})


def _tokenised(settings: Kenlm, sentences: pl.Series) -> Tokenised:
    block = Tokenised(sentences, settings.unit)
    # kenlm would read these as its own symbols, and NUL as a space.
    block.tokens = rewrite_matching(block.tokens, r"<(/?s|unk|UNK)>|\x00", _escaped)
    return block


def _note_fallback(pairs: Pairs, text: str, orders: list[int]) -> None:
    if orders:
        pairs.notes["fallback_discounts"][text] = orders
        cause = f"the {text} text is too small or too regular for Kneser-Ney discounts"
        print(f"kenlm: {cause} at orders {orders}; using 0.5, 1 and 1.5.", file=sys.stderr)


def _escaped(texts: pl.Series) -> pl.Series:
    return texts.str.replace_all("<(/?s|unk|UNK)>", "&lt;${1}&gt;").str.replace_all(
        r"\x00", "\ufffd"
    )
