"""A SentencePiece model, numbered as the trainer needs it."""

from collections.abc import Sequence

from sentencepiece import SentencePieceProcessor

PAD, UNK, BOS, EOS = range(4)
_SYMBOLS = ("<pad>", "<unk>", "<s>", "</s>")


class Vocabulary:
    """Gives PAD, UNK, BOS and EOS the ids 0 to 3, wherever a user's model has them, if at all.

    Tables keep that model's own ids. For the trainer they `shift` up, to make room for the four.
    """

    def __init__(self, model: bytes) -> None:
        self.processor = processor = SentencePieceProcessor(model_proto=model, num_threads=1)
        own = processor.pad_id(), processor.unk_id(), processor.bos_id(), processor.eos_id()
        self.shift = 0 if own == (PAD, UNK, BOS, EOS) else len(_SYMBOLS)
        self.size: int = processor.get_piece_size() + self.shift
        # In the model's own ids. No other source holds it, so it can mark a back-translated one.
        self.synthetic_tag: int = next(own[each] for each in (BOS, EOS, PAD, UNK) if own[each] >= 0)

    def encode(self, sentences: Sequence[str]) -> list[list[int]]:
        encoded = self.processor.encode(list(sentences))
        return [[piece + self.shift for piece in pieces] for pieces in encoded]

    def decode(self, pieces: Sequence[int]) -> str:
        return str(self.processor.decode([piece - self.shift for piece in pieces]))

    def spell(self, pieces: Sequence[int]) -> list[str]:
        return [
            _SYMBOLS[piece]
            if piece < self.shift
            else self.processor.id_to_piece(piece - self.shift)
            for piece in pieces
        ]
