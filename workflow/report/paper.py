"""Writes one table or chart of a page to its own file, from the page's JSON alone."""

from importlib import import_module
from pathlib import Path

from gradatim.scoring.errors import InputError, unknown
from gradatim.scoring.storage.files import atomic_path, read_json
from gradatim.workflow.report.drawing.svg import Picture, view_name
from gradatim.workflow.report.page import Page
from gradatim.workflow.report.tables.latex import latex
from gradatim.workflow.report.tables.table import Table


def _pdf(picture: Picture) -> bytes:
    from vl_convert import svg_to_pdf

    return svg_to_pdf(picture.svg())


TABLE_FORMATS = {".tex": latex, ".csv": Table.csv}
CHART_FORMATS = {".svg": lambda picture: picture.svg().encode(), ".pdf": _pdf}


def write_item(numbers: Path, item: str, output: Path) -> None:
    report = read_json(numbers)
    page: Page = import_module(f"{__package__}.{report['kind']}_page").page_of(report)
    if output.suffix in TABLE_FORMATS:
        content = TABLE_FORMATS[output.suffix](_chosen("table", item, page.tables)).encode()
    else:
        pictures = {
            view_name(chart, label): picture
            for chart, views in page.charts.items()
            for label, picture in views.items()
        }
        content = CHART_FORMATS[output.suffix](_chosen("chart", item, pictures))
    with atomic_path(output) as scratch:
        scratch.write_bytes(content)


def _chosen[Item](what: str, name: str, known: dict[str, Item]) -> Item:
    if name not in known:
        raise InputError(unknown(what, name, known))
    return known[name]
