"""One experiment: a curriculum and its baseline, with the folders of all their runs."""

from dataclasses import dataclass
from typing import Any

Folders = dict[str, list[str]]  # each arm's runs, in the order of the seeds


@dataclass(frozen=True)
class Experiment:
    corpus: str
    scorer: str
    pacing: str
    variant: str | None
    beam: int
    tokeniser: str | None
    subwords_wanted: int | None  # None for a user's own model
    folders: Folders
    shorter: dict[float, Folders]  # by share of the budget
    timings: list[str]  # the files that say how long the scores took to make
    trials: dict[int, str]  # the records of the runs that chose the cut, by the percentage kept
    credits: dict[str, Any]

    def all_folders(self) -> list[str]:
        budgets = self.folders, *self.shorter.values()
        return [folder for arms in budgets for some in arms.values() for folder in some]
