"""`gradatim.Translator`: a trained model that takes text as users have it."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Self, get_args

import polars as pl

from gradatim.scoring.corpus.cleaning.rules import normalised
from gradatim.scoring.corpus.readers.entry import on_one_line
from gradatim.scoring.errors import InputError, unknown
from gradatim.scoring.hardware.devices import Device
from gradatim.scoring.hardware.selection import Hardware
from gradatim.train.decoding import translate
from gradatim.train.decoding.translate import Pieces
from gradatim.train.engine.checkpoints import Checkpoint, find_model
from gradatim.train.settings import WIDEST_BEAM


class Translator(translate.Translator):
    """Normalises each sentence as the training text was, and translates it."""

    @classmethod
    def load(cls, run: str | PathLike[str], device: Device = "auto") -> Self:
        """Loads the model of a run's folder, or a model.pt."""
        model = find_model(Path(run).expanduser())
        if device not in get_args(Device):
            raise InputError(unknown("device", device, get_args(Device)))
        loaded = Checkpoint.load(model).translator(Hardware.choose(device, "auto", wait=False))
        return cls(loaded.model, loaded.subwords, loaded.hardware, loaded.settings)

    def translate(self, sentences: Sequence[str], beam: int = 5) -> list[str]:
        """Returns a translation for each sentence. A beam of 1 is greedy search."""
        return super().translate(sentences, beam)

    def search(self, sentences: Sequence[str], beam: int) -> list[list[tuple[Pieces, Pieces]]]:
        if isinstance(sentences, str):
            raise InputError("give a list of sentences, and not one string.")
        if not 1 <= beam <= WIDEST_BEAM:
            raise InputError(f"`beam` must be from 1 to {WIDEST_BEAM}.")
        lines = pl.Series(list(sentences), dtype=pl.String).fill_null("")
        return super().search(normalised(on_one_line(lines)).to_list(), beam)
