"""Each kind of scorer's settings. The Snakefile reads this module, so it stays light."""

from typing import Literal

from scoring.sections import Section


class TextScorer(Section):
    """A scorer that adds up a cost for each word or piece of a sentence."""

    side: Literal["source", "target", "both"] = "source"
    unit: Literal["word", "piece"] = "word"
    reduce: Literal["sum", "mean"] = "sum"


class Length(TextScorer):
    kind: Literal["length"] = "length"
    reduce: Literal["sum"] = "sum"  # a mean of ones says nothing


class Rarity(TextScorer):
    kind: Literal["rarity"] = "rarity"


class Random(Section):
    kind: Literal["random"] = "random"
    seed: int = 1


Scorer = Length | Rarity | Random
BUILT_IN: dict[str, Scorer] = {"length": Length(), "rarity": Rarity(), "random": Random()}
