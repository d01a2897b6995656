"""A model's subwords: one SentencePiece model for both sides, or one for each."""

from dataclasses import dataclass
from functools import cached_property

from sentencepiece import SentencePieceProcessor


@dataclass(frozen=True)
class Subwords:
    source_model: bytes
    target_model: bytes | None = None  # None if the source's is joint

    @cached_property
    def source(self) -> SentencePieceProcessor:
        return SentencePieceProcessor(model_proto=self.source_model, num_threads=1)

    @cached_property
    def target(self) -> SentencePieceProcessor:
        model = self.target_model or self.source_model
        return SentencePieceProcessor(model_proto=model, num_threads=1)

    def sizes(self) -> tuple[int, ...]:
        """One size if joint; otherwise the source's and the target's."""
        sides = (self.source, self.target) if self.target_model else (self.source,)
        return tuple(side.get_piece_size() for side in sides)
