"""The reports that the index lists: those of the grid, or else those that are built."""

from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

from gradatim.workflow.jobs import paths

if TYPE_CHECKING:  # slow to import, and jobs need only `built_reports`
    from gradatim.workflow.settings.config import Settings


def indexed_reports(settings: Settings) -> list[str]:
    return grid_reports(settings) or built_reports()


def grid_reports(settings: Settings) -> list[str]:
    """The experiments' JSON files that the index must build first."""
    grid = settings.grid
    if grid is None:
        demo = paths.EXPERIMENT_NUMBERS.format(corpus="demo", scorer="rarity", pacing="sqrt")
        return [] if built_reports() else [demo]
    patterns = {"": paths.EXPERIMENT_NUMBERS}
    patterns |= dict.fromkeys(settings.variants, paths.of_variant(paths.EXPERIMENT_NUMBERS))
    return [
        patterns[variant].format(corpus=corpus, variant=variant, scorer=scorer, pacing=pacing)
        for corpus, variant, scorer, pacing in product(
            grid.corpora, patterns, grid.scorers, grid.pacings
        )
    ]


def built_reports(pattern: str = paths.EXPERIMENT_NUMBERS) -> list[str]:
    """The reports of this kind that exist, those of variants included."""
    anything = dict.fromkeys(["corpus", "variant", "scorer", "pacing"], "*")
    globs = (each.format(**anything) for each in (pattern, paths.of_variant(pattern)))
    return [str(path) for each in globs for path in sorted(Path().glob(each))]
