"""Scores distinct sentences, or pairs, in stored parts, so that slow work survives an interruption."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gradatim.scoring.progress import progress_bar
from gradatim.scoring.scorers.inputs import Pairs, Scored, Text
from gradatim.scoring.storage.files import SIDES, atomic_path
from gradatim.scoring.storage.tables import WHOLE, Shard, read_table, row_count

CHARACTERS_PER_PIECE = 3.5
# Pieces through the model in one stored part: about half a minute of a base-sized BERT on 2 cores.
CPU_PART_PIECES = 25_000
GPU_PART_PIECES = 2_000_000
EVERY_PIECE = 512  # passes of exact scoring, in a sentence that fills the model
# Sentences in memory at a time. Among them, copies are scored once.
STRETCH_ROWS = 1_000_000
_KNOWN_SCHEMA = pl.Schema({"text": pl.String, "score": pl.Float64})
Compute = Callable[[list[str]], NDArray[np.floating]]


class ResumableParts:
    """A folder of stored parts for one scorer's settings. A part's file is named for its sentences."""

    def __init__(self, folder: Path, about: Mapping[str, Any], by_length: bool = True) -> None:
        """`about` describes the loaded network, which the settings alone do not fix.

        A part's sentences are alike in length or, without `by_length`, in how they start.
        """
        self._by_length = by_length
        self._folder, self._identity = folder, json.dumps([about["revision"], about["precision"]])
        self._size = CPU_PART_PIECES if about["device"] == "CPU" else GPU_PART_PIECES

    def side_scores(
        self,
        text: Text,
        shard: Shard,
        score: Compute,
        passes: int,
        known: pl.DataFrame | None = None,
        key: str = "",
    ) -> Iterator[Scored]:
        """Yields one job's scores. `known` has `text` and `score` for sentences that need no scoring."""
        known = pl.DataFrame(schema=_KNOWN_SCHEMA) if known is None else known
        count = row_count(text.table)
        for number, start in enumerate(range(0, count, STRETCH_ROWS)):
            sentences = read_table(
                text.table, text.column, start=start, rows=STRETCH_ROWS
            ).to_series()
            left = sentences.filter(~sentences.is_in(known["text"].implode()))
            stretch = f" from row {start:,}:" * (count > STRETCH_ROWS)
            # Turned, so that the first shards do not get every stretch's odd parts.
            turned = Shard((shard.number + number) % shard.count, shard.count)
            texts, scores = self.computed(left, score, passes, f"scoring{stretch}", key, turned)
            found = pl.DataFrame([texts.alias("text"), pl.Series("score", scores, pl.Float64)])
            found = pl.concat([found, known]) if shard.number == 0 else found
            rows = sentences.to_frame("text").with_row_index("row").join(found, on="text")
            yield text.result(start + rows["row"].cast(pl.Int64).to_numpy(), rows["score"])

    def pair_scores(
        self,
        pairs: Pairs,
        shard: Shard,
        score: Callable[[pl.DataFrame], NDArray[np.floating]],
        part_pairs: int,
        key: str = "",
    ) -> Iterator[Scored]:
        """Yields one job's difficulties, storing them `part_pairs` rows at a time."""

        def stored(_start: int, block: pl.DataFrame) -> NDArray[np.floating]:
            return self.stored(
                ["pairs", key, block.select(SIDES).write_csv()], partial(score, block)
            )

        return pair_parts(pairs, shard, stored, part_pairs)

    def stored(
        self, inputs: Iterable[str], compute: Callable[[], NDArray[np.floating]]
    ) -> NDArray[np.floating]:
        """Returns the part that these inputs decide, and computes it only if it is not stored yet."""
        if not (path := self._path(inputs)).exists():
            _save(path, compute())
        result: NDArray[np.floating] = np.load(path)
        return result

    def scores(
        self, sentences: pl.Series, score: Compute, passes: int, task: str, key: str = ""
    ) -> pl.Series:
        texts, scores = self.computed(sentences, score, passes, task, key)
        return sentences.replace_strict(texts, pl.Series(scores))

    def computed(
        self,
        sentences: pl.Series,
        compute: Compute,
        passes: int,
        task: str,
        key: str = "",
        shard: Shard = WHOLE,
    ) -> tuple[pl.Series, NDArray[np.floating]]:
        """The shard's distinct sentences, and their results end to end.

        A sentence takes at most `passes` through the model. `key` is whatever else decides a result.
        """
        length = pl.col("text").str.len_chars()
        pieces = length / CHARACTERS_PER_PIECE + 2
        distinct = (
            sentences.unique().to_frame("text").sort([length] * self._by_length + [pl.col("text")])
        )
        distinct = distinct.with_columns(work=pieces * pieces.clip(upper_bound=passes))
        numbers = pl.col("work").cum_sum().alias("part") // self._size
        parts = {}
        for number, (_, part) in enumerate(distinct.group_by(numbers, maintain_order=True)):
            if shard.owns(number):
                parts[self._path([task, key, *part["text"]])] = part
        if not parts:
            return sentences.clear(), np.empty(0)

        distinct = pl.concat(parts.values())
        missing = [path for path in parts if not path.exists()]
        total = float(distinct["work"].sum())
        done = total - sum(float(parts[path]["work"].sum()) for path in missing)
        with progress_bar(
            desc=f"{task} {len(distinct):,} {sentences.name} sentences",
            total=total,
            initial=max(0, done),
            bar_format="{l_bar}{bar}| {elapsed}, ETA {remaining}",
        ) as bar:
            # In mixed order, so that the first parts already give a fair ETA.
            for path in sorted(missing):
                _save(path, compute(parts[path]["text"].to_list()))
                bar.update(min(float(parts[path]["work"].sum()), total - bar.n))
        return distinct["text"], np.concatenate([np.load(path) for path in parts])

    def _path(self, inputs: Iterable[str]) -> Path:
        name = hashlib.sha256("\n".join([self._identity, *inputs]).encode())
        return self._folder / f"{name.hexdigest()[:32]}.npy"


def pair_parts(
    pairs: Pairs,
    shard: Shard,
    score: Callable[[int, pl.DataFrame], NDArray[np.floating]],
    part_pairs: int,
) -> Iterator[Scored]:
    """Yields one job's difficulties. `score` gets each part's first row number, and its pairs."""

    def scored() -> Iterator[Scored]:
        for number, start in enumerate(range(0, row_count(pairs.table), part_pairs)):
            if shard.owns(number):
                block = read_table(pairs.table, "id", *SIDES, start=start, rows=part_pairs)
                difficulty = pl.DataFrame({"difficulty": score(start, block)})
                yield Scored(start + np.arange(len(block)), difficulty)

    return pairs.with_progress(scored(), shard)


def _save(path: Path, part: NDArray[np.floating]) -> None:
    with atomic_path(path) as scratch, scratch.open("wb") as stream:
        np.save(stream, part)
