"""What a report is about: some arms' runs, and how they are to be judged."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gradatim.workflow.jobs import paths

Folders = dict[str, list[str]]  # each arm's runs, in the order of the seeds


@dataclass(frozen=True)
class Comparison:
    """The second arm is judged against the first. Any further ones are controls."""

    corpus: str
    scorer: str
    pacing: str
    against: str  # the first arm's own name
    variant: str | None
    trainer: str | None  # the name of the user's own
    folders: Folders
    has_records: bool  # false where a user's rule trains, and writes only translations
    beam: int
    tokeniser: str | None
    tests: list[str]
    metrics: list[str]  # the user's own
    lower_is_better: list[str]
    worthwhile_gain: float
    seeds: list[int]
    first_look: int
    max_seeds: int
    next_look: str  # the file in which the sequential rule asks for more seeds
    credits: dict[str, Any]

    def all_folders(self) -> list[str]:
        return [folder for some in self.folders.values() for folder in some]

    def translations(self, folder: str, test: str) -> Path:
        return Path(folder, Path(paths.TEST_TRANSLATIONS).name.format(test=test, beam=self.beam))

    def own_scores(self, folder: str, test: str, metric: str) -> Path:
        name = Path(paths.OWN_METRIC).name
        return Path(folder, name.format(test=test, beam=self.beam, metric=metric))


@dataclass(frozen=True)
class Experiment(Comparison):
    """A curriculum against its baseline, with what its page shows of their training."""

    subwords_wanted: int | None  # None for a user's own model
    shorter: dict[float, Folders]  # by share of the budget
    timings: list[str]  # the files that say how long the scores took to make
    trials: dict[int, str]  # the records of the runs that chose the cut, by the percentage kept

    def all_folders(self) -> list[str]:
        budgets = self.folders, *self.shorter.values()
        return [folder for arms in budgets for some in arms.values() for folder in some]
