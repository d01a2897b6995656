"""Test sentences to read: an even spread, and the curriculum's biggest wins and losses."""

import re
from difflib import SequenceMatcher
from itertools import groupby

import polars as pl

from gradatim.workflow.report.corpus_data import shortened
from gradatim.workflow.report.runs import FinishedRun, Json

SPREAD, EXTREMES = 6, 4
# Near enough to words for highlighting. Ideographs and kana go singly.
_TOKEN = re.compile(r"[^\W\u3040-\u9fff]+\s*|.\s*", re.DOTALL)


def translations(test: pl.DataFrame, baseline: FinishedRun, curriculum: FinishedRun) -> Json:
    table = test.select(
        "source",
        reference="target",
        baseline=baseline.sentences["translation"],
        curriculum=curriculum.sentences["translation"],
        baseline_bleu=baseline.sentences["bleu"],
        curriculum_bleu=curriculum.sentences["bleu"],
    )
    # By length alone, so that they are not picked to flatter either arm.
    by_length = table.sort(pl.col("source").str.len_chars(), maintain_order=True)
    count = min(SPREAD, len(table))
    rows = [(2 * number + 1) * len(table) // (2 * count) for number in range(count)]
    gain = pl.col("curriculum_bleu") - pl.col("baseline_bleu")
    groups = {
        "sentences": by_length[rows],
        "wins": table.filter(gain > 0).sort(-gain, maintain_order=True).head(EXTREMES),
        "losses": table.filter(gain < 0).sort(gain, maintain_order=True).head(EXTREMES),
    }
    shown = {name: list(map(_marked, shortened(some).to_dicts())) for name, some in groups.items()}
    return {"seed": baseline.record["seed"], **shown}


def _marked(sentence: Json) -> Json:
    runs = {
        arm: differences(sentence[arm], sentence["reference"]) for arm in ("baseline", "curriculum")
    }
    return {**sentence, "marked": runs}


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
