"""Where in the test set the arms differ: BLEU by length and by difficulty."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gradatim.train.evaluation.comparison import BLEU, Evaluation
from gradatim.train.evaluation.metrics import bleus_of
from gradatim.workflow.report.page import Json

GROUPS = 5


def by_length(evaluation: Evaluation, lengths: NDArray[Any]) -> list[Json]:
    """Groups of about equal size, which never split a length."""
    groups = np.sort(lengths).searchsorted(lengths) * GROUPS // len(lengths)
    members = {}
    for group in sorted(set(groups.tolist())):
        least, most = lengths[groups == group].min(), lengths[groups == group].max()
        members[f"{least}–{most}" if most > least else f"{least}"] = groups == group
    return _bleu_by(evaluation, members)


def by_difficulty(evaluation: Evaluation, percentiles: NDArray[Any]) -> list[Json]:
    width = 100 // GROUPS
    starts = (np.ceil(percentiles * GROUPS).astype(int) - 1) * width
    members = {
        f"{start}–{start + width}%": starts == start for start in sorted(set(starts.tolist()))
    }
    return _bleu_by(evaluation, members)


def _bleu_by(evaluation: Evaluation, members: Mapping[str, NDArray[np.bool_]]) -> list[Json]:
    counts = evaluation.scored[BLEU].statistics
    return [
        {
            "group": label,
            "sentences": int(rows.sum()),
            "arm": arm,
            "bleu": float(bleus_of(counts[evaluation.rows(arm), rows].sum(1)).mean()),
        }
        for label, rows in members.items()
        for arm in evaluation.arms
    ]
