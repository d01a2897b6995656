"""`length`: the number of words."""

from collections.abc import Iterator

from gradatim.scoring.scorers.settings import Length
from gradatim.scoring.scorers.sides import Scored, SideScorer, Text, token_counts
from gradatim.scoring.storage.tables import Shard


class Scorer(SideScorer[Length]):
    is_cheap = True

    def scores(self, text: Text, shard: Shard) -> Iterator[Scored]:
        return text.scored(lambda sentences: token_counts(sentences, self.settings.unit), shard)
