"""A model's subwords: one SentencePiece model for both sides, or one for each."""

from dataclasses import dataclass
from functools import cached_property

from gradatim.scoring.curriculum.vocabulary import Vocabulary


@dataclass(frozen=True)
class Subwords:
    source_model: bytes
    target_model: bytes | None = None  # None if the source's is joint

    @cached_property
    def source(self) -> Vocabulary:
        return Vocabulary(self.source_model)

    @cached_property
    def target(self) -> Vocabulary:
        return Vocabulary(self.target_model or self.source_model)

    def sizes(self) -> tuple[int, ...]:
        """Returns the size of the joint vocabulary, or those of the source's and the target's."""
        return (self.source.size, self.target.size) if self.target_model else (self.source.size,)
