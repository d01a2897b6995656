"""Each kind of scorer's settings. The Snakefile reads this module, so it stays light."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self, get_args

from pydantic import Field, model_validator

from gradatim.scoring.errors import InputError
from gradatim.scoring.hardware.devices import Device, Precision
from gradatim.scoring.settings import Section

Side = Literal["source", "target"]
Unit = Literal["word", "space", "piece"]
MULTILINGUAL_BERT = "google-bert/bert-base-multilingual-cased"


class ScorerSettings(Section):
    def files(self) -> list[Path]:
        """The user's files that the scorer reads."""
        return []

    def reads_pieces(self) -> bool:
        return False

    def scorers_used(self) -> list[str]:
        return []

    def check_installed(self, pairs: int = 0) -> None:
        """Stops if scoring this many pairs needs a module that this Python lacks."""


class SidedScorer(ScorerSettings):
    """A scorer that adds up a cost for each token of a sentence."""

    side: Literal[Side, "both"] = "source"
    reduce: Literal["sum", "mean"] = "sum"
    # Jobs to score in. It changes no score, so it is not stored with them.
    shards: int = Field(default=1, ge=1, le=1000, exclude=True)

    def counted_sides(self) -> tuple[Side, ...]:
        return ("source", "target") if self.side == "both" else (self.side,)


class TextScorer(SidedScorer):
    file_keys: ClassVar[tuple[str, ...]] = ()  # the keys that name a file for each side
    unit: Unit = "word"

    def reads_pieces(self) -> bool:
        return self.unit == "piece"

    @model_validator(mode="after")
    def _check_files(self) -> Self:
        for key in self.file_keys:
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

    def file_for(self, key: str, side: str) -> Path | None:
        given = getattr(self, key)
        name = given[side] if isinstance(given, dict) else given
        return Path(name).expanduser() if name else None

    def files(self) -> list[Path]:
        found = [
            self.file_for(key, side) for key in self.file_keys for side in self.counted_sides()
        ]
        return [path for path in found if path]


class Length(TextScorer):
    kind: Literal["length"] = "length"
    reduce: Literal["sum"] = "sum"  # a mean of ones says nothing


class Rarity(TextScorer):
    kind: Literal["rarity"] = "rarity"


class Kenlm(TextScorer):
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


class Norm(TextScorer):
    file_keys = ("vectors",)
    kind: Literal["norm"] = "norm"
    vectors: str | dict[Side, str] | None = None
    sample: int = Field(default=1_000_000, ge=1)
    seed: int = Field(default=1, ge=0, lt=2**32)


class TorchScorer(SidedScorer):
    device: Device = "auto"
    precision: Precision = "auto"


class NeuralScorer(TorchScorer):
    """One that uses a pretrained model."""

    model: str

    def model_source(self) -> str:
        return str(Path(self.model).expanduser()) if self.model.startswith("~") else self.model

    def network_options(self) -> dict[str, Any]:
        """The fields of `NetworkOptions`."""
        given = self.model_dump(include={"device", "precision", "reduce", "within_word", "passes"})
        return {"model": self.model_source(), **given}

    def files(self) -> list[Path]:
        return sorted(path for path in Path(self.model_source()).glob("*") if path.is_file())


class Bert(NeuralScorer):
    kind: Literal["bert"] = "bert"
    model: str = MULTILINGUAL_BERT
    within_word: bool = False
    passes: int | None = Field(default=None, ge=2)
    precision: Literal[Precision, "int8"] = "auto"  # type: ignore[assignment]


class BertFast(NeuralScorer):
    kind: Literal["bert-fast"] = "bert-fast"
    model: str = MULTILINGUAL_BERT
    within_word: bool = False
    sample: int = Field(default=90_000, ge=100, le=500_000)
    check: int = Field(default=500, ge=10)
    seed: int = 1


class Causal(NeuralScorer):
    kind: Literal["causal"] = "causal"
    model: str = "Qwen/Qwen2.5-0.5B"


class Pilot(TorchScorer):
    kind: Literal["pilot"] = "pilot"
    side: Literal[Side, "both"] = "target"
    reduce: Literal["sum", "mean"] = "mean"
    folds: int = Field(default=2, ge=2, le=20)
    steps: int = Field(default=600, ge=1)
    seed: int = Field(default=1, ge=0, lt=2**32)

    def reads_pieces(self) -> bool:
        return True


class Lexical(ScorerSettings):
    kind: Literal["lexical"] = "lexical"
    sample: int = Field(default=200_000, ge=1, le=5_000_000)
    seed: int = 1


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


Scorer = (
    Length
    | Rarity
    | Kenlm
    | Norm
    | Bert
    | BertFast
    | Causal
    | Pilot
    | Lexical
    | Random
    | Reverse
    | Mix
    | File
)
KINDS: list[str] = [scorer.model_fields["kind"].default for scorer in get_args(Scorer)]
# The kinds that need no settings are also scorers of their own name.
BUILT_IN: dict[str, Scorer] = {
    scorer.kind: scorer
    for scorer in (
        Length(),
        Rarity(),
        Kenlm(),
        Norm(),
        Bert(),
        BertFast(),
        Causal(),
        Pilot(),
        Lexical(),
        Random(),
    )
}
