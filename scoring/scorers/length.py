"""`length`: the number of words."""

from collections.abc import Iterator

from scoring.scorers.settings import Length
from scoring.scorers.sides import Scored, SideScorer, Text, token_counts
from scoring.tables import Shard


class Scorer(SideScorer[Length]):
    is_cheap = True

    def scores(self, text: Text, shard: Shard) -> Iterator[Scored]:
        return text.scored(lambda sentences: token_counts(sentences, self.settings.unit), shard)
