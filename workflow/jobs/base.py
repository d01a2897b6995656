"""The base class of jobs. A job is one rule's files and settings, with the function that it calls."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

from pydantic import BaseModel, BeforeValidator, ConfigDict

if TYPE_CHECKING:
    from gradatim.workflow.jobs.plan import Plan

Settings = dict[str, Any]
# A rule gives an empty list for an input that a job does without.
OptionalPath = Annotated[Path | None, BeforeValidator(lambda given: given or None)]


class Job(BaseModel):
    """One step of the workflow. Its fields come from the rule's wildcards, named files and `settings`.

    The Snakefile imports every job, so each imports what it runs only inside `run`.
    """

    model_config = ConfigDict(frozen=True, defer_build=True)

    # Raise it when the same inputs and settings give another output, so that stored ones are rebuilt.
    version: ClassVar[int] = 1
    # The settings that change no output, and so cause no rebuilding.
    incidental: ClassVar[frozenset[str]] = frozenset()

    @classmethod
    def settings(cls, plan: Plan, wildcards: Any) -> Settings:
        """What config.yaml says about this job, as JSON values."""
        return {}

    @classmethod
    def user_files(cls, plan: Plan, wildcards: Any) -> list[str]:
        """The files that the settings name, which the job reads."""
        return []

    @classmethod
    def applies(cls, plan: Plan, wildcards: Any) -> bool:
        """False where the output is left to a user's rule."""
        return True

    @classmethod
    def keep_earlier_result(cls, plan: Plan, wildcards: Any) -> None:
        """Moves into the store a costly output that is not there yet, before Snakemake deletes it."""

    @property
    def threads(self) -> int:
        # Snakemake sets it to the rule's threads.
        return int(os.environ.get("OMP_NUM_THREADS", "1"))

    def run(self) -> None:
        raise NotImplementedError
