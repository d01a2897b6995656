"""`bert`: negative pseudo-log-likelihood in nats. Each piece is masked in turn, and predicted."""

from functools import partial
from pathlib import Path

from scoring.neural.masked import MaskedScorer
from scoring.neural.resumable import EVERY_PIECE, Parts
from scoring.scorers.settings import Bert
from scoring.scorers.sides import score_sides


def score(table: Path, output: Path, settings: Bert) -> None:
    scorer = MaskedScorer(settings)
    parts = Parts(output, settings, scorer.about)
    scores = partial(parts.scores, score=scorer.score, passes=settings.passes or EVERY_PIECE)
    score_sides(scores, table, output, settings, costly=True, found=scorer.about)
    parts.delete()
