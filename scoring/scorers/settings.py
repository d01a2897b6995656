"""Each kind of scorer's settings. The Snakefile reads this module, so it stays light."""

from pathlib import Path
from typing import Annotated, Literal, Self, get_args

from pydantic import Field, model_validator

from scoring.sections import Section

Side = Literal["source", "target"]
Unit = Literal["word", "space", "piece"]


class ScorerSettings(Section):
    def files(self) -> list[Path]:
        """The user's files that the scorer reads."""
        return []

    def reads_pieces(self) -> bool:
        return False

    def scorers_used(self) -> list[str]:
        return []


class SidedScorer(ScorerSettings):
    """A scorer that adds up a cost for each token of a sentence."""

    side: Literal[Side, "both"] = "source"
    reduce: Literal["sum", "mean"] = "sum"

    def counted_sides(self) -> tuple[Side, ...]:
        return ("source", "target") if self.side == "both" else (self.side,)


class TextScorer(SidedScorer):
    unit: Unit = "word"

    def reads_pieces(self) -> bool:
        return self.unit == "piece"


class Length(TextScorer):
    kind: Literal["length"] = "length"
    reduce: Literal["sum"] = "sum"  # a mean of ones says nothing


class Rarity(TextScorer):
    kind: Literal["rarity"] = "rarity"


class Kenlm(TextScorer):
    kind: Literal["kenlm"] = "kenlm"
    order: int = Field(default=4, ge=2, le=6)
    folds: int = Field(default=5, ge=2, le=100)
    sample: int = Field(default=1_000_000, ge=2, le=20_000_000)
    seed: int = 1
    model: str | dict[Side, str] | None = None
    in_domain: str | dict[Side, str] | None = None

    @model_validator(mode="after")
    def _check_files(self) -> Self:
        for key in ("model", "in_domain"):
            given = getattr(self, key)
            if given is None:
                continue
            if self.unit == "piece":
                raise ValueError(f"`{key}` needs `unit` to be word or space")
            sides = set(given) if isinstance(given, dict) else {self.side}
            if sides != set(self.counted_sides()):
                wanted = ", ".join(f"{side}: FILE" for side in self.counted_sides())
                raise ValueError(f"with `side: {self.side}`, `{key}` must be {{{wanted}}}")
        return self

    def file_for(self, key: Literal["model", "in_domain"], side: str) -> Path | None:
        given = getattr(self, key)
        name = given[side] if isinstance(given, dict) else given
        return Path(name).expanduser() if name else None

    def files(self) -> list[Path]:
        found = [self.file_for("model", side) for side in self.counted_sides()]
        found += [self.file_for("in_domain", side) for side in self.counted_sides()]
        return [path for path in found if path]


class Bert(SidedScorer):
    kind: Literal["bert"] = "bert"
    model: str = "google-bert/bert-base-multilingual-cased"
    within_word: bool = False
    passes: int | None = Field(default=None, ge=2)
    device: Literal["auto", "cpu", "cuda"] = "auto"
    precision: Literal["auto", "bf16", "float32"] = "auto"

    def model_source(self) -> str:
        return str(Path(self.model).expanduser()) if self.model.startswith("~") else self.model

    def files(self) -> list[Path]:
        return sorted(path for path in Path(self.model_source()).glob("*") if path.is_file())


class Random(ScorerSettings):
    kind: Literal["random"] = "random"
    seed: int = 1


class Reverse(ScorerSettings):
    kind: Literal["reverse"] = "reverse"
    of: str

    def scorers_used(self) -> list[str]:
        return [self.of]


class Mix(ScorerSettings):
    kind: Literal["mix"] = "mix"
    weights: dict[str, Annotated[float, Field(gt=0)]] = Field(min_length=1)

    def scorers_used(self) -> list[str]:
        return list(self.weights)


class File(ScorerSettings):
    kind: Literal["file"] = "file"
    path: str

    def files(self) -> list[Path]:
        return [Path(self.path).expanduser()]


Scorer = Length | Rarity | Kenlm | Bert | Random | Reverse | Mix | File
KINDS: list[str] = [scorer.model_fields["kind"].default for scorer in get_args(Scorer)]
# The kinds that need no settings are also scorers of their own name.
BUILT_IN: dict[str, Scorer] = {
    scorer.kind: scorer for scorer in (Length(), Rarity(), Kenlm(), Bert(), Random())
}
