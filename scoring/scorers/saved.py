"""Saves a fitted scorer in a folder, so that it can score other text without fitting again."""

from importlib.metadata import version
from pathlib import Path

from gradatim.scoring.errors import InputError
from gradatim.scoring.scorers.base import Scorer
from gradatim.scoring.scorers.registry import parse_scorer
from gradatim.scoring.storage.files import read_json, write_json

DESCRIPTION, FITTED = "scorer.json", "fitted"


def check_reusable(scorer: Scorer) -> None:
    if not scorer.scores_new_text or scorer.reads_pieces():
        raise InputError(
            f"`{scorer.kind}` with these settings can score only the text that it was fitted to."
        )


def describe_fit(scorer: Scorer, folder: Path) -> None:
    """Marks the fit in `folder / FITTED` as whole."""
    write_json(folder / DESCRIPTION, {"scorer": scorer.model_dump(), "made_by": _makers(scorer)})


def fitted_scorer(folder: Path) -> Scorer:
    """Returns the scorer whose fit is in `folder / FITTED`."""
    if not (folder / DESCRIPTION).exists():
        raise InputError(f"{folder} holds no fitted scorer.")
    saved = read_json(folder / DESCRIPTION)
    scorer = parse_scorer(saved["scorer"])
    check_reusable(scorer)
    if saved["made_by"] != _makers(scorer):
        raise InputError(
            f"{folder} was fitted with {saved['made_by']}, and this is {_makers(scorer)}. Fit it again."
        )
    return scorer


def _makers(scorer: Scorer) -> str:
    # Words are looked up by Polars' hash, which may change between its releases.
    return f"{scorer.kind} version {scorer.version} on Polars {version('polars')}"
