"""The job that hands a user's trainer its pairs, in the order and the updates of one arm."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from gradatim.scoring.curriculum.pacing import Pacing
from gradatim.train.settings import TrainSettings
from gradatim.workflow.jobs.base import Job, Settings

if TYPE_CHECKING:
    from gradatim.workflow.jobs.plan import Plan


class OrderedPairsJob(Job):
    seed: int
    shards: Path
    text: Path
    pairs: Path
    training: TrainSettings
    pacing: Pacing

    @classmethod
    def settings(cls, plan: Plan, wildcards: Any) -> Settings:
        corpus, recipe = wildcards.corpus, wildcards.recipe
        return {
            "training": plan.runs.named(corpus, recipe).settings.changed(),
            "pacing": vars(plan.runs.arm_pacing(corpus, recipe, wildcards.arm)),
        }

    @classmethod
    def user_files(cls, plan: Plan, wildcards: Any) -> list[str]:
        return plan.runs.arm_files(wildcards.arm)

    def run(self) -> None:
        from gradatim.workflow.ordered_pairs import write_ordered_pairs

        write_ordered_pairs(
            self.shards, self.text, self.training, self.pacing, self.seed, self.pairs
        )
