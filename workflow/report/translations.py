"""Test sentences to read: an even spread, and the candidate's biggest wins and losses."""

import re
from difflib import SequenceMatcher
from itertools import groupby

import numpy as np

from gradatim.train.evaluation.comparison import Evaluation
from gradatim.workflow.report.page import SHOWN_CHARACTERS, Json

SPREAD, EXTREMES = 6, 4
# Near enough to words for highlighting. Ideographs and kana go singly.
_TOKEN = re.compile(r"[^\W\u3040-\u9fff]+\s*|.\s*", re.DOTALL)


def translations(evaluation: Evaluation, baseline: str, candidate: str, seed: int) -> Json:
    """Picks sentences from the two arms' first runs, which have this `seed`."""
    test, arms = evaluation.test, (baseline, candidate)
    bleus = {arm: evaluation.sentence_bleus(arm)[0] for arm in arms}

    def shown(row: int) -> Json:
        reference = _shortened(test.references[row])
        given = {arm: _shortened(evaluation.arms[arm][0].translations[row]) for arm in arms}
        return {
            "source": _shortened(test.sources[row]) if test.sources else None,
            "reference": reference,
            **given,
            **{f"{arm}_bleu": float(bleus[arm][row]) for arm in arms},
            "marked": {arm: differences(text, reference) for arm, text in given.items()},
        }

    # By length alone, so that they are not picked to flatter either arm.
    by_length = np.argsort(list(map(len, test.sources or test.references)), kind="stable")
    count = min(SPREAD, len(by_length))
    gains = bleus[candidate] - bleus[baseline]
    groups = {
        "sentences": by_length[(2 * np.arange(count) + 1) * len(by_length) // (2 * count)],
        "wins": np.argsort(-gains, kind="stable")[: min(EXTREMES, (gains > 0).sum())],
        "losses": np.argsort(gains, kind="stable")[: min(EXTREMES, (gains < 0).sum())],
    }
    return {"seed": seed, **{name: list(map(shown, rows)) for name, rows in groups.items()}}


def _shortened(text: str) -> str:
    return text if len(text) <= SHOWN_CHARACTERS else text[:SHOWN_CHARACTERS] + "…"


def differences(translation: str, reference: str) -> list[tuple[str, bool]]:
    """The translation in stretches, each with whether it departs from the reference."""
    tokens, wanted = _TOKEN.findall(translation), _TOKEN.findall(reference)
    ours, theirs = ([each.strip() for each in side] for side in (tokens, wanted))
    matcher = SequenceMatcher(None, ours, theirs, autojunk=False)
    same = {
        at for start, _, size in matcher.get_matching_blocks() for at in range(start, start + size)
    }
    stretches = groupby(range(len(tokens)), key=lambda place: place not in same)
    return [("".join(tokens[place] for place in places), differs) for differs, places in stretches]
