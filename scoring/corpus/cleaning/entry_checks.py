"""Checks each input file as a whole, from what it sees of each block that is read."""

from collections import defaultdict
from collections.abc import Iterator

import polars as pl

from gradatim.scoring.corpus.cleaning.alignment import Alignment
from gradatim.scoring.corpus.cleaning.language_id import check_direction
from gradatim.scoring.corpus.readers.entry import Reading
from gradatim.scoring.corpus.readers.pairs import INVALID_BYTES, MALFORMED
from gradatim.scoring.errors import InputError
from gradatim.scoring.storage.blocks import compacted
from gradatim.scoring.storage.files import SIDES

# More unreadable pairs than this is a wrong encoding or format, not damage.
DAMAGE_LIMIT = (10, 0.02)  # pairs, and share of the entry
RANGES_SHOWN = 5
SAMPLE_PAIRS = 4800


class EvenSample:
    """Evenly spaced pairs of a stream whose length is not known yet."""

    def __init__(self) -> None:
        self.pairs, self.seen, self._stride = pl.DataFrame(), 0, 1

    def add(self, block: pl.DataFrame) -> None:
        spaced = block.select(*SIDES, "origin").gather_every(
            self._stride, -self.seen % self._stride
        )
        pairs = pl.concat([self.pairs, spaced])
        while len(pairs) > SAMPLE_PAIRS:
            pairs, self._stride = pairs.gather_every(2), 2 * self._stride
        self.pairs, self.seen = compacted(pairs), self.seen + len(block)


def _has_several_files(pairs: pl.DataFrame) -> bool:
    return bool(pairs["origin"][0] != pairs["origin"][-1])


class EntryChecks:
    def __init__(self, reading: Reading, part: str, languages: tuple[str, str]) -> None:
        self._origin, self._part, self._languages = reading.origin, part, languages
        self._alignments: defaultdict[str, Alignment] = defaultdict(Alignment)
        self._sample = EvenSample()
        self._faults = {INVALID_BYTES: 0, MALFORMED: 0}
        self._first_places: dict[str, str] = {}

    def add(self, pairs: pl.DataFrame) -> None:
        self._sample.add(pairs)
        for file in pairs.partition_by("origin") if _has_several_files(pairs) else [pairs]:
            self._alignments[file["origin"][0]].add(file)
        for fault in self._faults:
            if len(rows := (pairs["reason"] == fault).arg_true()):
                self._faults[fault] += len(rows)
                origin, line = pairs["origin"][rows[0]], pairs["line"][rows[0]]
                place = f"line {line:,}" + (f" of {origin}" if origin != self._origin else "")
                self._first_places.setdefault(fault, place)

    def warnings(self) -> Iterator[str]:
        """Yields the entry's warnings, and stops at a fault that is too grave for one."""
        yield from self._check_readable()
        check_direction(self._sample.pairs, self._languages)
        for origin, alignment in self._alignments.items():
            if not (ranges := alignment.slipped_ranges()):
                continue
            longest = sorted(sorted(ranges, key=lambda ends: ends[0] - ends[1])[:RANGES_SHOWN])
            shown = ", ".join(f"{first:,} to {last:,}" for first, last in longest)
            if len(ranges) > len(longest):
                shown += f", and {len(ranges) - len(longest):,} shorter stretches"
            yield f"{origin}: the two sides look out of step at about lines {shown}."

    def _check_readable(self) -> Iterator[str]:
        origin, part, first = self._origin, self._part, self._first_places
        invalid, malformed = self._faults[INVALID_BYTES], self._faults[MALFORMED]
        many = max(DAMAGE_LIMIT[0], DAMAGE_LIMIT[1] * self._sample.seen)
        if invalid > many:
            raise InputError(
                f"{origin}: {invalid:,} pairs, the first on {first[INVALID_BYTES]}, have bytes "
                "that their file's encoding does not allow. Set the right `encoding`, or save the files "
                "as UTF-8."
            )
        if part == "train":
            if malformed > many:
                yield f"{origin}: {malformed:,} rows are not pairs, from {first[MALFORMED]} on."
        elif malformed:
            raise InputError(
                f"{origin}, {first[MALFORMED]}, is not a pair, and a {part} set may not lose a line."
            )
        elif invalid:
            yield (
                f"{origin}: {invalid:,} {part} pairs have invalid bytes, "
                f"from {first[INVALID_BYTES]} on."
            )
