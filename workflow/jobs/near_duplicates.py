"""The job that lists a corpus's near-duplicates."""

from pathlib import Path

from gradatim.workflow.jobs.base import Job


class NearDuplicatesJob(Job):
    version = 2
    train: Path
    dev: Path
    test: Path
    table: Path

    def run(self) -> None:
        from gradatim.scoring.corpus.near_duplicates import find_near_duplicates

        find_near_duplicates({"train": self.train, "dev": self.dev, "test": self.test}, self.table)
