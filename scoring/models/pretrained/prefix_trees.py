"""Packs windows into rows, in which those that start alike share their first pieces."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, takewhile

from gradatim.scoring.models.pretrained.base import Window


@dataclass
class PrefixTree:
    """One row of a causal model's input. A piece comes after its ancestors, and attends only to them."""

    pieces: list[int] = field(default_factory=list)
    depths: list[int] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)  # for each piece, where its descendants end
    # For each scored piece: the place that predicts it, itself, and its place among all the costs.
    targets: list[tuple[int, int, int]] = field(default_factory=list)
    _path: list[int] = field(default_factory=list)  # the places of the last window's pieces

    def unshared(self, window: Window) -> list[int]:
        """The pieces that this window would add. Its last predicts nothing, and is left out."""
        pairs = zip(self._path, window.pieces[:-1], strict=False)
        shared = len(list(takewhile(lambda pair: self.pieces[pair[0]] == pair[1], pairs)))
        return window.pieces[shared:-1]

    def add(self, window: Window, first_cost: int) -> None:
        new, length = self.unshared(window), len(window.pieces) - 1
        shared, start = length - len(new), len(self.pieces)
        self._path[shared:] = range(start, start + len(new))
        self.pieces += new
        self.depths += range(shared, length)
        self.ends += [0] * len(new)
        for place in self._path:
            self.ends[place] = len(self.pieces)
        self.targets += [
            (self._path[scored - 1], window.pieces[scored], cost)
            for cost, scored in enumerate(window.scored, first_cost)
        ]


def prefix_trees(windows: Sequence[Window], most_pieces: int) -> list[PrefixTree]:
    """Only a tree of one window has over `most_pieces`, so with 0 each window has its own."""
    firsts = list(accumulate((len(window.scored) for window in windows), initial=0))
    trees: list[PrefixTree] = []
    for window, first in sorted(
        zip(windows, firsts, strict=False), key=lambda each: each[0].pieces
    ):
        if not trees or len(trees[-1].pieces) + len(trees[-1].unshared(window)) > most_pieces:
            trees.append(PrefixTree())
        trees[-1].add(window, first)
    return trees
