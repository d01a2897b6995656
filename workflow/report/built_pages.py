"""The pages that a working folder holds, and their names."""

from pathlib import Path

from gradatim.workflow.jobs import paths
from gradatim.workflow.jobs.indexed_reports import built_reports


def name_of(page: Path) -> str:
    """A page's path from the index, without its ending."""
    return page.relative_to(paths.REPORTS).with_suffix("").as_posix()


def experiment_names(corpus: str | None = None) -> list[str]:
    """The experiments of one corpus, or of all."""
    pages = map(Path, built_reports(paths.EXPERIMENT_PAGE))
    return [name_of(page) for page in pages if corpus in (None, page.name.partition("_")[0])]


def corpus_names() -> list[str]:
    summaries = sorted(Path().glob(paths.SUMMARY.format(corpus="*")))
    names = (summary.parent.name for summary in summaries)
    return [name for name in names if Path(paths.CORPUS_PAGE.format(corpus=name)).exists()]
