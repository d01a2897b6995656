"""`kenlm`: negative log-probability in nats, under an n-gram model that did not see the sentence."""

import sys
from collections.abc import Iterator
from functools import cache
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
from gradatim.scoring.scorers.settings import Kenlm
from gradatim.scoring.scorers.sides import Scored, SideScorer, Text, check_known, reduced, tokens
from gradatim.scoring.storage.blocks import in_threads
from gradatim.scoring.storage.hashing import lowest_hashes, text_hashes
from gradatim.scoring.storage.tables import Shard, read_table, row_count, write_table
from gradatim.scoring.text.rewrite import rewrite_matching

_SAMPLE, _GENERAL, _IN_DOMAIN = "sample.parquet", "general.arpa", "in-domain.arpa"


class Scorer(SideScorer[Kenlm]):
    def __init__(self, settings: Kenlm, parts: Path) -> None:
        super().__init__(settings, parts)
        self.found["fallback_discounts"] = {}
        self._loaded = cache(query.load)

    def fit(self, text: Text) -> None:
        self.settings.check_installed(row_count(text.table))
        if own := self.settings.file_for("model", text.side):
            check_known(own, self._loaded(own), text, self.settings.unit)
        else:
            self._cross_fit(text)
        if in_domain := self.settings.file_for("in_domain", text.side):
            orders = self._estimate_from(in_domain, text.fitted / _IN_DOMAIN)
            self._note_fallback(f"in-domain {text.side}", orders)

    def scores(self, text: Text, shard: Shard) -> Iterator[Scored]:
        own = self.settings.file_for("model", text.side)
        general, in_domain = own or text.fitted / _GENERAL, text.fitted / _IN_DOMAIN
        models = {path: self._loaded(path) for path in (general, in_domain) if path.exists()}
        self._loaded.cache_clear()  # so that one side's are gone before the other's come
        sampled, sample_costs = np.empty(0, dtype=np.int64), np.empty(0)
        if not own:
            sampled, sample_costs = (each.to_numpy() for each in read_table(text.fitted / _SAMPLE))

        def scored(rows: Rows, sentences: pl.Series) -> Scored:
            here = slice(*np.searchsorted(sampled, [rows[0], rows[-1] + 1]))
            costs = np.full(len(rows), np.nan)
            costs[sampled[here] - rows[0]] = sample_costs[here]
            if models:
                spaced, is_left = self._spaced(sentences), np.isnan(costs)
                if general in models:
                    costs[is_left] = query.costs(models[general], spaced.filter(is_left))
                if in_domain in models:
                    costs = query.costs(models[in_domain], spaced) - costs
            return rows, reduced(pl.Series(costs), sentences, self.settings)

        return text.map(scored, shard)

    def _cross_fit(self, text: Text) -> None:
        def hashed(rows: Rows, sentences: pl.Series) -> pl.DataFrame:
            return self._hashed(sentences, "n-gram folds").with_columns(row=rows)

        settings = self.settings
        sample = lowest_hashes(text.map(hashed), settings.sample)
        rows, hashes = sample.select("row"), sample["hash"].to_numpy()
        index = NgramIndex.of(sample.drop_in_place("text"), settings.order)
        rest = text.fitted / _GENERAL if len(rows) < row_count(text.table) else None
        costs, orders = cross_fitted_costs(index, hashes % np.uint64(settings.folds), rest)
        write_table(rows.with_columns(cost=costs), text.fitted / _SAMPLE)
        self._note_fallback(text.side, sorted(orders))

    def _estimate_from(self, path: Path, arpa: Path) -> list[int]:
        """Writes the model of a text file, and gives the orders that fell back on fixed discounts."""

        def hashed(block: pl.DataFrame) -> pl.DataFrame:
            lines = normalised(block["text"])
            return self._hashed(lines.filter(lines != ""), "in-domain")

        sample = lowest_hashes(in_threads(hashed, read_lines(path)), self.settings.sample)
        if sample.is_empty():
            raise InputError(f"{path} is empty.")
        index = NgramIndex.of(sample.drop_in_place("text"), self.settings.order)
        model = estimate(index, index.counts())
        write_arpa(index, model, arpa)
        return model.fallback_orders

    def _hashed(self, sentences: pl.Series, purpose: str) -> pl.DataFrame:
        """A hash of its words samples a sentence and gives its fold, so copies stay together."""
        spaced = self._spaced(sentences)
        return pl.DataFrame(
            {"text": spaced, "hash": text_hashes(spaced, purpose, self.settings.seed)}
        )

    def _spaced(self, sentences: pl.Series) -> pl.Series:
        """Tokens joined by spaces, as kenlm reads them."""
        joined = tokens(self.settings.unit).cast(pl.List(pl.String)).list.join(" ")
        spaced = sentences.to_frame().select(joined).to_series()
        # kenlm would read these as its own symbols, and NUL as a space.
        return rewrite_matching(spaced, r"<(/?s|unk|UNK)>|\x00", _escaped)

    def _note_fallback(self, text: str, orders: list[int]) -> None:
        if orders:
            self.found["fallback_discounts"][text] = orders
            cause = f"the {text} text is too small or too regular for Kneser-Ney discounts"
            print(f"kenlm: {cause} at orders {orders}; using 0.5, 1 and 1.5.", file=sys.stderr)


def _escaped(texts: pl.Series) -> pl.Series:
    return texts.str.replace_all("<(/?s|unk|UNK)>", "&lt;${1}&gt;").str.replace_all(
        r"\x00", "\ufffd"
    )
