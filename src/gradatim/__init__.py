"""Curriculum learning for machine translation: difficulty scores, paced batches and translation.

Each name is imported at its first use, so that `import gradatim` loads neither torch nor Polars.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__all__ = ["InputError", "PacedBatches", "Translator", "fit", "score"]

if TYPE_CHECKING:
    from gradatim.scoring.curriculum.loader import PacedBatches
    from gradatim.scoring.errors import InputError
    from gradatim.workflow.api.scoring import fit, score
    from gradatim.workflow.api.translator import Translator
else:
    _MODULES = {
        "InputError": "scoring.errors",
        "PacedBatches": "scoring.curriculum.loader",
        "Translator": "workflow.api.translator",
        "fit": "workflow.api.scoring",
        "score": "workflow.api.scoring",
    }

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'gradatim' has no attribute '{name}'")
        return getattr(import_module(f"gradatim.{_MODULES[name]}"), name)
