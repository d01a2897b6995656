"""`causal`: negative log-likelihood in nats, under a left-to-right language model."""

from functools import partial
from pathlib import Path

from scoring.neural.causal import CausalScorer
from scoring.neural.resumable import Parts
from scoring.scorers.settings import Causal
from scoring.scorers.sides import score_sides


def score(table: Path, output: Path, settings: Causal) -> None:
    scorer = CausalScorer(settings)
    parts = Parts(output, settings, scorer.about)
    scores = partial(parts.scores, score=scorer.score, passes=1)
    score_sides(scores, table, output, settings, costly=True, found=scorer.about)
    parts.delete()
