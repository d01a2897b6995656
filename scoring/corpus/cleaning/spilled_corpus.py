"""A corpus between reading and writing. Its text waits on disk; memory holds 46 bytes a pair at most."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import polars as pl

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
    shares_a_sentence,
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


class SpilledCorpus:
    def __init__(self, corpus: CorpusData, spill: Spill, has_synthetic: bool) -> None:
        # A row for each id: `part`, `reason`, and the hashes that the settings call for.
        self.facts = pl.DataFrame()
        self._corpus, self._spill, self._cleaning = corpus, spill, corpus.clean
        if len(set(map(base_language, corpus.languages))) == 1:
            # A sentence that needs no correcting or simplifying is a pair like any other.
            self._cleaning = corpus.clean.model_copy(update={"copies": False})
        # The sentence keys of the references after the first, in the parts that have any.
        self.reference_keys: dict[str, pl.Series] = {}
        self._blocks: list[tuple[range, Spilled]] = []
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

        def take(block: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame, Spilled]:
            tidied = tidy(block, unescape)
            tidied = tidied if part == "train" else with_other_references(tidied)
            pairs = with_text_normalised(tidied) if self._cleaning.normalise else tidied
            spilled = self._spill.put(pairs.drop("reason"))
            return tidied, self._facts_of(pairs, part), spilled

        first = len(self.facts)
        for tidied, facts, spilled in map_in_threads(take, blocks):
            if watch:
                watch(tidied)
            if part == "train":
                self._sample.add(tidied)
            else:
                self._note_references(part, tidied[OTHER_REFERENCES])
            self._blocks.append((range(len(self.facts), len(self.facts) + len(facts)), spilled))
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
        repeats = is_repeat(facts, is_open) if settings.duplicates else pl.lit(False)
        if settings.max_ratio:
            self.length_ratio = self.length_ratio or LengthRatio.fit(
                facts.select(LENGTHS).filter(is_open & ~repeats), settings.max_ratio
            )
            facts = reject(facts, "length_ratio", is_new & self.length_ratio.is_exceeded())
        facts = reject(facts, "duplicate", repeats)
        if settings.overlap and len(held_out := facts.filter(~IS_TRAIN)):
            references = (
                pl.col(KEYS[1]).is_in(keys.implode()) for keys in self.reference_keys.values()
            )
            is_held_out = pl.any_horizontal(shares_a_sentence(held_out), *references)
            facts = reject(facts, "overlap", is_new & is_held_out)
        self.facts = facts
        warnings = list(self._reject_foreign(is_new & IS_KEPT)) if settings.language else []
        self._first_new = len(facts)
        return warnings

    def end_cleaning(self) -> None:
        """Frees the facts that only cleaning needs."""
        self.facts = self.facts.drop(*HASHES, *LENGTHS, strict=False)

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
        is_open = self.facts.select(IS_TRAIN & IS_KEPT).to_series()
        if self._corpus.split.method == "random":
            groups = np.arange(int(is_open.sum()), dtype=np.int32)
        else:
            groups = linked_groups(self.facts.select(KEYS).filter(is_open))
        parts = split_off(groups, self.facts[_SPLIT_HASH].filter(is_open).to_numpy(), self._sizes)
        self.facts = self.facts.with_columns(self.facts["part"].scatter(is_open.arg_true(), parts))

    def pairs(self, is_wanted: pl.Series, *more_columns: str) -> Iterator[pl.DataFrame]:
        """Blocks of the wanted pairs' columns and `reason`. The first may be empty."""
        reasons = self.facts["reason"]

        def fetch(block: tuple[range, Spilled]) -> pl.DataFrame:
            ids, rows = block[0], slice(block[0].start, block[0].stop)
            pairs = self._spill.get(block[1]).with_columns(
                id=pl.int_range(ids.start, ids.stop), reason=reasons[rows].cast(pl.String)
            )
            return pairs.filter(is_wanted[rows]).select(*PAIR_COLUMNS, "reason", *more_columns)

        wanted = [each for each in self._blocks if is_wanted[each[0].start : each[0].stop].any()]
        return map_in_threads(fetch, wanted or self._blocks[:1])
