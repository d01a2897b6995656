"""Which test sentences are not independent, and so must be resampled together."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from gradatim.train.evaluation.ngrams import Integers

FEWEST_DOCUMENTS = 5


@dataclass(frozen=True)
class Groups:
    numbers: Integers  # each sentence's group, counted from 0
    unit: Literal["sentences", "linked sentences", "documents"]

    def __len__(self) -> int:
        return int(self.numbers.max(initial=-1)) + 1

    @property
    def effective(self) -> float:
        """The number of equal groups that would say as much as these do (Kish, 1965)."""
        sizes = np.bincount(self.numbers)
        return len(self.numbers) ** 2 / max(1, int((sizes**2).sum()))


def linked_sentences(sources: Sequence[str] | None, references: Iterable[Sequence[str]]) -> Groups:
    """Groups the pairs that a chain of shared sources or references joins, ignoring case and spaces."""
    parents: list[int] = []
    first_rows: dict[tuple[bool, str], int] = {}

    def root(row: int) -> int:
        while parents[row] != row:
            parents[row] = parents[parents[row]]
            row = parents[row]
        return row

    for row, targets in enumerate(references):
        parents.append(row)
        for place, text in enumerate([sources[row] if sources else "", *targets]):
            if key := text.casefold().replace(" ", ""):
                earlier = first_rows.setdefault((place == 0, key), row)
                parents[root(row)] = root(earlier)
    distinct, numbers = np.unique([root(row) for row in range(len(parents))], return_inverse=True)
    return Groups(numbers, "sentences" if len(distinct) == len(parents) else "linked sentences")


def by_document(linked: Groups, documents: Sequence[str | None]) -> Groups:
    """Groups by document. Linked sentences go with the first one's, so that no link is cut.

    Merging their documents instead would let a line such as "Thank you." join every talk into one.
    """
    numbers: dict[str | int, int] = {}
    firsts = np.unique(linked.numbers, return_index=True)[1].tolist()
    of_group = [numbers.setdefault(documents[row] or row, len(numbers)) for row in firsts]
    return Groups(np.array(of_group)[linked.numbers], "documents")
