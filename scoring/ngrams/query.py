"""Scores sentences with the kenlm package. Worker processes import this module, so it stays light."""

import math
from array import array
from pathlib import Path

import kenlm

from scoring.errors import InputError


def load(path: Path) -> kenlm.Model:
    """An ARPA or binary model."""
    config = kenlm.Config()
    config.show_progress = False
    config.arpa_complain = kenlm.ARPALoadComplain.NONE
    try:
        return kenlm.Model(str(path), config)
    except OSError as error:
        raise InputError(f"{path} is not an ARPA or binary KenLM model: {error}") from error


def costs(model: kenlm.Model, lines: bytes) -> "array[float]":
    """Each line's negative log-probability in nats, </s> included."""
    scale = -math.log(10)
    return array("d", [scale * score for score in map(model.score, lines.split(b"\n"))])


def costs_from_file(path: Path, lines: bytes) -> "array[float]":
    return costs(load(path), lines)
