"""The base class of all scorers, and subclasses for the settings that several kinds share.

A scorer works in two steps. `fit` learns whatever needs the whole corpus, and writes it to a folder.
Scoring reads that folder, and may be spread over many jobs.
"""

from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from gradatim.scoring.hardware.devices import Device, Precision
from gradatim.scoring.settings import Section
from gradatim.scoring.storage.files import SIDES

if TYPE_CHECKING:
    import numpy as np
    import polars as pl
    from numpy.typing import NDArray

    from gradatim.scoring.models.pretrained.loading import NetworkOptions
    from gradatim.scoring.models.pretrained.sentence_encoder import SentenceEncoder
    from gradatim.scoring.scorers.inputs import Pairs, Scored, Text
    from gradatim.scoring.storage.tables import Shard

Side = Literal["source", "target"]
Unit = Literal["word", "space", "piece"]
MULTILINGUAL_BERT = "google-bert/bert-base-multilingual-cased"
LABSE = "sentence-transformers/LaBSE"
KINDS: dict[str, type[Scorer]] = {}


class Scorer(Section):
    """Gives each pair a difficulty. A subclass that gives `kind` a value is registered under it."""

    # Raise it when the same settings give other scores, so that stored ones are made again.
    version: ClassVar[int] = 1
    # A costly scorer's results are kept for good, under a name made from its input and settings.
    is_costly: ClassVar[bool] = False
    # Whether what it learns from one corpus can score another.
    scores_new_text: ClassVar[bool] = False

    kind: str
    # The jobs to score in. It changes no score, so it is not stored with them.
    shards: int = Field(default=1, ge=1, le=1000, exclude=True)

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        if isinstance(kind := cls.model_fields["kind"].default, str):
            KINDS[kind] = cls

    def fit(self, pairs: Pairs) -> None:
        """Learns from the whole corpus, and writes what it learns in `pairs.fitted`."""

    def block_scorer(self, pairs: Pairs) -> Callable[[pl.DataFrame], pl.DataFrame]:
        """Returns a function from a block of `source` and `target` to its `difficulty` column."""
        raise NotImplementedError

    def scores(self, pairs: Pairs, shard: Shard) -> Iterator[Scored]:
        """Yields one job's share of the scores. Override it only if blocks will not do."""
        return pairs.scored(self.block_scorer(pairs), shard)

    def difficulty_columns(self) -> list[str]:
        """The columns of `scores` that add up to the difficulty."""
        return ["difficulty"]

    def in_context(self, difficulty: NDArray[np.float64]) -> NDArray[np.float64]:
        """Adjusts the whole corpus's difficulties, in file order, once every job has scored."""
        return difficulty

    def files(self) -> list[Path]:
        """The user's files that the scorer reads."""
        return []

    def reads_pieces(self) -> bool:
        """Whether it reads subword ids in place of text."""
        return False

    def scorers_used(self) -> list[str]:
        """The other scorers whose percentiles it reads."""
        return []

    def check_installed(self, pairs: int = 0) -> None:
        """Stops if scoring this many pairs needs a module that this Python lacks."""


class SideScorer(Scorer):
    """Scores each side by itself, as a sum or a mean of its tokens' costs."""

    # A cheap scorer also scores the side that does not count, for the user to look at.
    is_cheap: ClassVar[bool] = False

    side: Literal[Side, "both"] = "source"
    reduce: Literal["sum", "mean"] = "sum"

    def fit_side(self, text: Text) -> None:
        """Learns from one whole side, and writes what it learns in `text.fitted`."""

    def sentence_scorer(self, text: Text) -> Callable[[pl.Series], pl.Series]:
        """Returns a function from a block of one side's sentences to their scores."""
        raise NotImplementedError

    def side_scores(self, text: Text, shard: Shard) -> Iterator[Scored]:
        """Yields one job's share of a side's scores. Override it only if blocks will not do."""
        return text.scored(self.sentence_scorer(text), shard)

    def fit(self, pairs: Pairs) -> None:
        for text in self._texts(pairs):
            text.fitted.mkdir()
            self.fit_side(text)

    def scores(self, pairs: Pairs, shard: Shard) -> Iterator[Scored]:
        for text in self._texts(pairs):
            yield from self.side_scores(text, shard)

    def counted_sides(self) -> tuple[Side, ...]:
        return ("source", "target") if self.side == "both" else (self.side,)

    def difficulty_columns(self) -> list[str]:
        return [f"{side}_score" for side in self.counted_sides()]

    def _texts(self, pairs: Pairs) -> list[Text]:
        sides = SIDES if self.is_cheap else self.counted_sides()
        return [pairs.side(side, self.reads_pieces()) for side in sides]


class TokenScorer(SideScorer):
    """A scorer of sides whose tokens are words, space-separated strings or subwords."""

    file_keys: ClassVar[tuple[str, ...]] = ()  # the settings that name a file for each side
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


class NeuralScorer(Scorer):
    """A scorer that runs a neural network, on a GPU if there is one."""

    is_costly = True
    device: Device = "auto"
    precision: Precision = "auto"


class TorchScorer(NeuralScorer, SideScorer):
    """A scorer of sides that runs a neural network."""


class HubModelScorer(NeuralScorer):
    """A scorer that runs a Hugging Face model, given by name or folder."""

    model: str = Field(min_length=1)

    @cached_property
    def network_options(self) -> NetworkOptions:
        from gradatim.scoring.models.pretrained.loading import NetworkOptions

        given = self.model_dump(include={"device", "precision", "reduce", "within_word", "passes"})
        return NetworkOptions(self._model_source(), **given)

    def files(self) -> list[Path]:
        return sorted(path for path in Path(self._model_source()).glob("*") if path.is_file())

    def _model_source(self) -> str:
        return str(Path(self.model).expanduser()) if self.model.startswith("~") else self.model


class PretrainedModelScorer(HubModelScorer, TorchScorer):
    """A scorer of sides that runs a Hugging Face model."""


class SentenceEncoderScorer(HubModelScorer):
    """A scorer of pairs that runs a sentence-transformers model."""

    scores_new_text = True
    model: str = Field(default=LABSE, min_length=1)
    precision: Literal[Precision, "int8"] = "auto"  # type: ignore[assignment]

    @cached_property
    def encoder(self) -> SentenceEncoder:
        from gradatim.scoring.models.pretrained.sentence_encoder import SentenceEncoder

        return SentenceEncoder(self.network_options)

    def files(self) -> list[Path]:
        # The pooling and the dense layers are in folders such as 1_Pooling.
        inside = Path(self._model_source()).glob("[0-9]*_*/*")
        return super().files() + sorted(filter(Path.is_file, inside))
