"""Times each step of `bert-fast` on a sample of Tatoeba, and works out the minutes for all of it."""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.common import TATOEBA, read_pairs
from gradatim.scoring.models.pretrained.contexts import ContextCounts
from gradatim.scoring.models.pretrained.masked import MaskedNetwork
from gradatim.scoring.models.pretrained.student import Student
from gradatim.scoring.scorers.bert_fast import BertFast

# Sentences timed. Fewer would leave batches of one length half empty.
CHECKED, LABELLED, SCORED = 30, 120, 2000


def projected[Result](step: str, scale: float, work: Callable[[], Result]) -> tuple[float, Result]:
    """Prints and returns the minutes that `scale` times this work would take."""
    started = time.perf_counter()
    result = work()
    minutes = scale * (time.perf_counter() - started) / 60
    print(f"{step}: {minutes:.1f} min")
    return minutes, result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds mirror/fren")
    sources = read_pairs(parser.parse_args().data, ("fr", "en"), file=TATOEBA)["source"]
    sentences = sources.unique(maintain_order=True).shuffle(1).to_list()
    settings = BertFast(device="cpu")
    teacher = MaskedNetwork(settings.network_options)
    teacher.score(["Bonjour."])

    check = partial(teacher.score, sentences[:CHECKED])
    checking, _ = projected("the check", settings.check / CHECKED, check)
    teacher.try_int8()
    windows = teacher.windows(sentences[:LABELLED])
    scale = settings.sample / sum(len(window.scored) for window in windows)
    labelling, costs = projected("labelling", scale, partial(teacher.piece_costs, windows))
    count = partial(ContextCounts, sentences, teacher)
    counting, counts = projected("counting contexts, to fit and again to score", 2, count)
    student = Student(teacher, counts)
    learning, _ = projected("learning", scale, partial(student.learn, windows, costs, seed=1))
    left = len(sentences) - scale * LABELLED
    scoring, _ = projected("scoring", left / SCORED, partial(student.score, sentences[-SCORED:]))
    total = checking + labelling + counting + learning + scoring
    print(f"projected for {len(sentences):,} distinct sentences: {total:.1f} min")


if __name__ == "__main__":
    main()
