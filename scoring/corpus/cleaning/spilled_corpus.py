"""A corpus between reading and writing. Its text and hashes wait on disk; memory holds 6 bytes a pair."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gradatim.scoring.corpus.cleaning.entry_checks import EvenSample
from gradatim.scoring.corpus.cleaning.language_id import can_judge
from gradatim.scoring.corpus.cleaning.length_ratio import LENGTHS, LengthRatio, byte_lengths
from gradatim.scoring.corpus.cleaning.rules import (
    HASHES,
    KEYS,
    REASON,
    exact_hashes,
    is_repeat,
    reject,
    with_keys,
    with_pair_reasons,
    with_text_normalised,
)
from gradatim.scoring.corpus.cleaning.wrong_language import foreign_ids
from gradatim.scoring.corpus.languages import base_language
from gradatim.scoring.corpus.noise import STRETCH_PAIRS, spoiled
from gradatim.scoring.corpus.readers.entry import tidy
from gradatim.scoring.corpus.readers.references import with_other_references
from gradatim.scoring.corpus.settings import CorpusData, Noise
from gradatim.scoring.corpus.split import PART, linked_groups, split_off
from gradatim.scoring.curriculum.shard_folder import OTHER_REFERENCES
from gradatim.scoring.storage.blocks import map_in_threads, rechunked
from gradatim.scoring.storage.external_sort import Spill, Spilled
from gradatim.scoring.storage.files import SIDES
from gradatim.scoring.storage.hashing import pair_hashes
from gradatim.scoring.storage.tables import PAIR_COLUMNS
from gradatim.scoring.text.words import sentence_keys

IS_KEPT = pl.col("reason").is_null()
IS_TRAIN = pl.col("part") == "train"
_SPLIT_HASH = "split_hash"


class _Block(NamedTuple):
    rows: slice  # of the facts
    pairs: Spilled
    hashes: dict[str, Spilled]


class SpilledCorpus:
    def __init__(self, corpus: CorpusData, spill: Spill, has_synthetic: bool) -> None:
        # A row for each id: `part`, `reason`, and any lengths that the settings call for.
        self.facts = pl.DataFrame()
        self._corpus, self._spill, self._cleaning = corpus, spill, corpus.clean
        if len(set(map(base_language, corpus.languages))) == 1:
            # A sentence that needs no correcting or simplifying is a pair like any other.
            self._cleaning = corpus.clean.model_copy(update={"copies": False})
        # The sentence keys of the references after the first, in the parts that have any.
        self.reference_keys: dict[str, pl.Series] = {}
        self._blocks: list[_Block] = []
        sizes = {part: getattr(corpus.split, part) for part in ("test", "dev")}
        self._sizes = {
            part: size for part, size in sizes.items() if size != 0 and not getattr(corpus, part)
        }
        is_compared = corpus.dev or corpus.test
        self._has_keys = bool(corpus.clean.copies or is_compared or self._sizes or has_synthetic)
        # A sample of the training pairs, and the first id that `clean` has not seen yet.
        self._sample, self._first_new = EvenSample(), 0
        # Measured once, so that noise and synthetic pairs are held to the real ones' ratio.
        self.length_ratio: LengthRatio | None = None

    def add(
        self,
        blocks: Iterable[pl.DataFrame],
        part: str,
        unescape: bool,
        watch: Callable[[pl.DataFrame], None] | None = None,
    ) -> int:
        """Adds an entry's pairs and returns their number. `watch` sees each block before it is normalised."""

        def take(
            block: pl.DataFrame,
        ) -> tuple[pl.DataFrame, pl.DataFrame, Spilled, dict[str, Spilled]]:
            tidied = tidy(block, unescape)
            tidied = tidied if part == "train" else with_other_references(tidied)
            pairs = with_text_normalised(tidied) if self._cleaning.normalise else tidied
            facts = self._facts_of(pairs, part)
            hashes = {
                each.name: self._spill.put(each.to_frame())
                for each in facts.select(pl.col(pl.UInt64))
            }
            return tidied, facts.drop(hashes), self._spill.put(pairs.drop("reason")), hashes

        first = len(self.facts)
        for tidied, facts, spilled, hashes in map_in_threads(take, blocks):
            if watch:
                watch(tidied)
            if part == "train":
                self._sample.add(tidied)
            else:
                self._note_references(part, tidied[OTHER_REFERENCES])
            rows = slice(len(self.facts), len(self.facts) + len(facts))
            self._blocks.append(_Block(rows, spilled, hashes))
            self.facts.vstack(facts, in_place=True)
        return len(self.facts) - first

    def _note_references(self, part: str, references: pl.Series) -> None:
        keys = sentence_keys(references.explode().drop_nulls())
        if len(keys):
            self.reference_keys[part] = pl.concat([self.reference_keys.get(part, keys[:0]), keys])

    def _facts_of(self, pairs: pl.DataFrame, part: str) -> pl.DataFrame:
        pairs = with_keys(pairs) if self._has_keys else pairs
        hashes = exact_hashes(pairs) if self._cleaning.duplicates else []
        if self._sizes:
            hashes.append(
                pl.Series(_SPLIT_HASH, pair_hashes(pairs, "split", self._corpus.split.seed))
            )
        if part == "train":
            pairs = with_pair_reasons(pairs, self._cleaning)
        else:  # a given dev or test set never loses a line
            pairs = pairs.with_columns(reason=pl.lit(None, REASON))
        keys = KEYS if self._has_keys else ()
        lengths = byte_lengths() if self._cleaning.max_ratio else []
        return pairs.select(pl.lit(part, PART).alias("part"), "reason", *keys, *hashes, *lengths)

    def spoil(self, noise: Noise) -> int:
        """Rejects the pairs that get noise, adds their spoiled copies, and returns their number."""
        originals = []

        def changed(pairs: pl.DataFrame) -> pl.DataFrame:
            pairs = spoiled(pairs, noise)
            originals.append(pairs["id"])
            return pairs

        kept = self.pairs(self.facts.select(IS_TRAIN & IS_KEPT).to_series())
        blocks = filter(len, map(changed, rechunked(kept, STRETCH_PAIRS)))
        count = self.add(blocks, "train", unescape=False)
        self.facts = reject(self.facts, "spoiled", self._among(pl.concat(originals)))
        return count

    def begin_synthetic(self) -> None:
        self._sample = EvenSample()
        # Whatever the settings: monolingual text that holds the references is a leak that nobody chose.
        self._cleaning = self._cleaning.model_copy(update={"overlap": True, "empty": True})

    def clean(self) -> list[str]:
        """Runs the steps that compare pairs, and `language`, on the new pairs. Returns any warnings."""
        facts, settings = self.facts, self._cleaning
        is_new = IS_TRAIN & (pl.int_range(pl.len(), dtype=pl.UInt32) >= self._first_new)
        is_open = facts.select(IS_TRAIN & IS_KEPT).to_series()
        repeats = (
            is_repeat(map(self.hashes, HASHES), is_open) if settings.duplicates else pl.lit(False)
        )
        if settings.max_ratio:
            self.length_ratio = self.length_ratio or LengthRatio.fit(
                facts.select(LENGTHS).filter(is_open & ~repeats), settings.max_ratio
            )
            facts = reject(facts, "length_ratio", is_new & self.length_ratio.is_exceeded())
        facts = reject(facts, "duplicate", repeats)
        if settings.overlap and facts.select((~IS_TRAIN).any()).item():
            facts = reject(facts, "overlap", is_new & self._shares_a_held_out_sentence())
        self.facts = facts
        warnings = list(self._reject_foreign(is_new & IS_KEPT)) if settings.language else []
        self._first_new = len(facts)
        return warnings

    def _shares_a_held_out_sentence(self) -> pl.Series:
        def shares(key: str, *others: pl.Series) -> pl.Series:
            held_out = pl.concat([pl.Series(self.hashes(key, ~IS_TRAIN)), *others])
            return pl.Series(self.hashes(key)).is_in(held_out.implode())

        return shares(KEYS[0]) | shares(KEYS[1], *self.reference_keys.values())

    def hashes(self, name: str, where: pl.Expr | None = None) -> NDArray[np.uint64]:
        """One of the hashes of the pairs, or of those whose facts are as `where` says."""
        everywhere = pl.repeat(True, pl.len())
        is_wanted = self.facts.select(everywhere if where is None else where).to_series()
        found, done = np.empty(int(is_wanted.sum()), np.uint64), 0
        for block in self._blocks:
            some = self._spill.get(block.hashes[name]).to_series().filter(is_wanted[block.rows])
            found[done : (done := done + len(some))] = some.to_numpy()
        return found

    def _reject_foreign(self, is_judged: pl.Expr) -> Iterator[str]:
        languages = {}
        for side, language in zip(SIDES, self._corpus.languages, strict=True):
            if can_judge(self._sample.pairs[side], language):
                languages[side] = language
            else:
                yield (
                    f"most {side} sentences are not recognised as {language}, so none was rejected for "
                    "its language. Either `languages` is wrong, or the identifier does not know this one."
                )
        wanted = self.facts.select(is_judged).to_series()
        if languages and wanted.any():
            found = foreign_ids(
                lambda ids: self.pairs(self._among(ids)), wanted.arg_true(), languages
            )
            for ids in found.values():
                self.facts = reject(self.facts, "wrong_language", self._among(ids))

    def _among(self, ids: pl.Series) -> pl.Series:
        return pl.repeat(False, len(self.facts), eager=True).scatter(ids, True)

    def split(self) -> None:
        if not self._sizes:
            return
        is_open = IS_TRAIN & IS_KEPT
        rows = self.facts.select(is_open).to_series().arg_true()
        if self._corpus.split.method == "random":
            groups = np.arange(len(rows), dtype=np.int32)
        else:
            groups = linked_groups((self.hashes(key, is_open) for key in KEYS), len(rows))
        parts = split_off(groups, self.hashes(_SPLIT_HASH, is_open), self._sizes)
        self.facts = self.facts.with_columns(self.facts["part"].scatter(rows, parts))

    def pairs(self, is_wanted: pl.Series, *more_columns: str) -> Iterator[pl.DataFrame]:
        """Blocks of the wanted pairs' columns and `reason`. The first may be empty."""
        reasons = self.facts["reason"]

        def fetch(block: _Block) -> pl.DataFrame:
            rows = block.rows
            pairs = self._spill.get(block.pairs).with_columns(
                id=pl.int_range(rows.start, rows.stop), reason=reasons[rows].cast(pl.String)
            )
            return pairs.filter(is_wanted[rows]).select(*PAIR_COLUMNS, "reason", *more_columns)

        wanted = [block for block in self._blocks if is_wanted[block.rows].any()]
        return map_in_threads(fetch, wanted or self._blocks[:1])
