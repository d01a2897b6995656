"""Turns pairs into piece ids."""

from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa

from gradatim.scoring.corpus.settings import SYNTHETIC_ORIGIN
from gradatim.scoring.curriculum.sentences import Sentences
from gradatim.scoring.curriculum.vocabulary import Vocabulary
from gradatim.scoring.storage.files import SIDES
from gradatim.scoring.storage.tables import map_table, write_blocks
from gradatim.scoring.text.chunks import Chunks

SPACE_SYMBOL = "\u2581"


class Encoder:
    def __init__(self, models: list[Path], by_word: bool = False) -> None:
        """`models` is the joint subword model, or the source's and the target's.

        `by_word` encodes each distinct word once. That is right for the models learned here; a
        user's may have pieces that span words.
        """
        self.sides = {
            side: Vocabulary(model.read_bytes())
            for side, model in zip(SIDES, (models[0], models[-1]), strict=True)
        }
        self.vocabulary: int = max(each.processor.get_piece_size() for each in self.sides.values())
        self._by_word = by_word

    def encode(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """Returns `id`, `source_ids` and `target_ids`. A back-translated source starts with its tag."""
        pieces = pairs.select("id", **{f"{side}_ids": self._pieces(pairs[side]) for side in SIDES})
        if (is_synthetic := pairs["origin"].str.starts_with(SYNTHETIC_ORIGIN)).any():
            tag = pl.lit(self.sides["source"].synthetic_tag, pl.Int32)
            tagged = pl.when(is_synthetic).then(pl.concat_list(tag, "source_ids"))
            return pieces.with_columns(source_ids=tagged.otherwise("source_ids"))
        return pieces

    def _pieces(self, texts: pl.Series) -> pl.Series:
        processor = self.sides[texts.name].processor
        # SentencePiece trims its own symbol for a space off the end of whatever it is given.
        if self._by_word and not texts.str.contains(SPACE_SYMBOL, literal=True).any():
            chunks = Chunks.of(texts)
            words = Sentences.from_lists(processor.encode(chunks.distinct.to_list()))
            flat, lengths = words.select(chunks.numbers).flat(), chunks.sums(words.lengths)
        else:
            sentences = Sentences.from_lists(processor.encode(texts.to_list()))
            flat, lengths = sentences.pieces, sentences.lengths
        return pl.Series(pa.LargeListArray.from_arrays(np.append(0, np.cumsum(lengths)), flat))


def encode_pairs(train: Path, models: list[Path], output: Path, by_word: bool = False) -> None:
    encoder = Encoder(models, by_word)
    shifts = {side: vocabulary.shift for side, vocabulary in encoder.sides.items()}
    blocks = map_table(encoder.encode, train, "id", *SIDES, "origin")
    write_blocks(blocks, output, {"vocabulary": encoder.vocabulary, "shifts": shifts})
