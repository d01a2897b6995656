"""Everything that decides a run's model. It names the run's files, and needs no torch to work out."""

import hashlib
import json
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from gradatim.scoring.curriculum.pacing import Pacing, curriculum_length
from gradatim.scoring.curriculum.shard_folder import ShardFolder
from gradatim.train.engine.budget import Budget
from gradatim.train.engine.start import StartingModel
from gradatim.train.settings import TRAINING_VERSION, TrainSettings

# A pacing that follows the model admits everything by this share of the run, at the latest.
DEADLINE = 0.8
Record = Mapping[str, Any]  # the content of a run.json


@dataclass(frozen=True)
class RunIdentity:
    seed: int
    data: str  # the shard folder's digest
    settings: TrainSettings
    pacing: Pacing  # with its T
    budget: Budget
    baseline_losses: list[float] | None  # which only `perplexity` pacing depends on
    version: int = TRAINING_VERSION
    start: str | None = None  # the digest of the model that it starts from

    @classmethod
    def of(
        cls,
        shards: ShardFolder,
        settings: TrainSettings,
        pacing: Pacing,
        seed: int,
        baseline: Record | None,
        start: StartingModel | None = None,
    ) -> "RunIdentity":
        pairs = shards.pairs().cut(settings.max_pieces)
        budget = Budget.of(settings, len(pairs), pairs.all_target_tokens())
        budget = budget.matched_to(baseline) if baseline else budget
        pacing = with_curriculum_length(pacing, budget.last_step, baseline)
        pacing = with_digest(pacing, budget.last_step)
        losses, digest = _losses(pacing, baseline), start.digest if start else None
        return cls(seed, shards.digest(), settings, pacing, budget, losses, start=digest)

    @classmethod
    def from_record(cls, record: Record, baseline: Record | None) -> "RunIdentity":
        settings, pacing = TrainSettings(**record["settings"]), Pacing(**record["pacing"])
        budget, losses = Budget(**record["budget"]), _losses(pacing, baseline)
        return cls(
            record["seed"],
            record["data"],
            settings,
            pacing,
            budget,
            losses,
            record.get("version", 1),
            record.get("start"),
        )

    def key(self) -> str:
        """Returns the identity as text. Defaults are left out, so that a new setting renames no run."""
        pacing = {key: value for key, value in asdict(self.pacing).items() if value is not None}
        pacing.pop("function", None)  # its values decide the model, and its name does not
        values = {**asdict(self), "settings": self.settings.changed(), "pacing": pacing}
        if self.start is None:
            del values["start"]
        return json.dumps(json.loads(json.dumps(values), parse_int=float), sort_keys=True)


def _losses(pacing: Pacing, baseline: Record | None) -> list[float] | None:
    if pacing.follows != "perplexity" or baseline is None:
        return None
    return [point["probe_loss"] for point in baseline["curve"]]


def baseline_curriculum_length(baseline: Record) -> int:
    curve = baseline["curve"]
    return curriculum_length([p["step"] for p in curve], [p["dev_bleu"] for p in curve])


def with_curriculum_length(pacing: Pacing, last_step: int, baseline: Record | None) -> Pacing:
    """Returns the pacing with T filled in, where the user gave none."""
    if pacing.steps is not None:
        return pacing
    if pacing.initial == pacing.final and not pacing.function:
        return replace(pacing, steps=1)
    if pacing.follows != "time":
        return replace(pacing, steps=math.ceil(DEADLINE * last_step))
    steps = baseline_curriculum_length(baseline) if baseline else math.ceil(last_step / 2)
    return replace(pacing, steps=steps)


def with_digest(pacing: Pacing, last_step: int) -> Pacing:
    """Returns the pacing with a hash of what its `function`, if any, gives at each update of the run."""
    if not pacing.function:
        return pacing
    windows = json.dumps(list(map(pacing.windows(), range(last_step))))
    return replace(pacing, digest=hashlib.sha256(windows.encode()).hexdigest())
