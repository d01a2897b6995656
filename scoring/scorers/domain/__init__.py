"""`domain`: how far a pair is from a sample of the user's own text."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import BeforeValidator, Field

from gradatim.scoring.scorers.base import Scorer, Side

if TYPE_CHECKING:
    import numpy as np
    import polars as pl
    from numpy.typing import NDArray

    from gradatim.scoring.scorers.inputs import Pairs


FileName = Annotated[
    str, BeforeValidator(lambda name: str(name) if isinstance(name, Path) else name)
]


class Domain(Scorer):
    version = 2
    scores_new_text = True
    kind: Literal["domain"] = "domain"
    sample: dict[Side, FileName] = Field(min_length=1)
    neighbours: bool = True

    def sample_files(self) -> dict[Side, Path]:
        return {side: Path(name).expanduser() for side, name in self.sample.items()}

    def files(self) -> list[Path]:
        return list(self.sample_files().values())

    def fit(self, pairs: Pairs) -> None:
        from gradatim.scoring.scorers.domain.scoring import fit

        fit(self, pairs)

    def block_scorer(self, pairs: Pairs) -> Callable[[pl.DataFrame], pl.DataFrame]:
        from gradatim.scoring.scorers.domain.scoring import block_scorer

        return block_scorer(pairs)

    def in_context(self, difficulty: NDArray[np.float64]) -> NDArray[np.float64]:
        from gradatim.scoring.scorers.domain.neighbours import with_neighbours

        return with_neighbours(difficulty) if self.neighbours else difficulty
