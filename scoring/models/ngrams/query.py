"""Scores sentences with the kenlm package."""

import math
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gradatim.scoring.errors import InputError
from gradatim.scoring.storage.blocks import in_slices

if TYPE_CHECKING:
    import kenlm


def load(path: Path) -> kenlm.Model:
    """Loads an ARPA or binary model."""
    import kenlm  # absent on Python 3.15, where cross-fitting still works

    config = kenlm.Config()
    config.show_progress = False
    config.arpa_complain = kenlm.ARPALoadComplain.NONE
    try:
        return kenlm.Model(str(path), config)
    except OSError as error:
        raise InputError(f"{path} is not an ARPA or binary KenLM model: {error}") from error


def costs(model: kenlm.Model, sentences: pl.Series) -> NDArray[np.float64]:
    """Each sentence's negative log-probability in nats, </s> included."""
    blocks = (block.cast(pl.Binary).to_list() for block in in_slices(sentences, 50_000))
    return -math.log(10) * np.fromiter(map(model.score, chain.from_iterable(blocks)), np.float64)
