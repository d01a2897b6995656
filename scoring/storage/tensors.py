"""Saves PyTorch's tensors so that a file appears whole or not at all."""

from pathlib import Path

import torch

from gradatim.scoring.storage.files import atomic_path


def write_tensors(content: object, path: Path) -> None:
    # Through a Python file, so that a full disk is an OSError.
    with atomic_path(path) as scratch, scratch.open("wb") as stream:
        try:
            torch.save(content, stream)
        except RuntimeError as error:  # raised over it, when torch then fails to close its archive
            raise error.__context__ or error from None
