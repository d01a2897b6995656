"""`kenlm`: negative log-probability in nats, under an n-gram model that did not see the sentence."""

from collections.abc import Iterator
from importlib.util import find_spec
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from gradatim.scoring.errors import InputError
from gradatim.scoring.scorers.base import Side, TokenScorer

if TYPE_CHECKING:
    from gradatim.scoring.scorers.inputs import Scored, Text
    from gradatim.scoring.storage.tables import Shard


class Kenlm(TokenScorer):
    version = 2
    file_keys = ("model", "in_domain")
    kind: Literal["kenlm"] = "kenlm"
    order: int = Field(default=4, ge=2, le=6)
    folds: int = Field(default=5, ge=2, le=100)
    sample: int = Field(default=1_000_000, ge=2, le=20_000_000)
    seed: int = 1
    model: str | dict[Side, str] | None = None
    in_domain: str | dict[Side, str] | None = None

    def check_installed(self, pairs: int = 0) -> None:
        uses = [f"`{key}`" for key in self.file_keys if getattr(self, key)]
        if pairs > self.sample:
            uses.append(f"more pairs than its `sample` of {self.sample:,}")
        if uses and not find_spec("kenlm"):
            raise InputError(
                f"scoring by `kenlm` with {uses[0]} needs the kenlm module, which has no build for "
                "Python 3.15 or later. Install gradatim on Python 3.14."
            )

    def fit_side(self, text: Text) -> None:
        from gradatim.scoring.scorers.kenlm.scoring import fit

        fit(self, text)

    def side_scores(self, text: Text, shard: Shard) -> Iterator[Scored]:
        from gradatim.scoring.scorers.kenlm.scoring import scores

        return scores(self, text, shard)
