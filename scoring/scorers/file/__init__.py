"""`file`: scores made elsewhere."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from gradatim.scoring.scorers.base import Scorer

if TYPE_CHECKING:
    from gradatim.scoring.scorers.inputs import Pairs, Scored
    from gradatim.scoring.storage.tables import Shard


class File(Scorer):
    kind: Literal["file"] = "file"
    path: str

    def files(self) -> list[Path]:
        return [Path(self.path).expanduser()]

    def scores(self, pairs: Pairs, shard: Shard) -> Iterator[Scored]:
        from gradatim.scoring.scorers.file.scoring import imported_scores

        return pairs.all_at_once(imported_scores(self.files()[0], pairs.table), shard)
