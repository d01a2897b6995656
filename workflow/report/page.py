"""Writes a self-contained page, and beside it the JSON that holds its numbers."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from gradatim.scoring.storage.files import write_json, write_text
from gradatim.workflow.durations import duration

Json = dict[str, Any]
SHOWN_CHARACTERS = 600  # of a sentence
# By the id of its element, a chart's views. The reader chooses among several.
Charts = dict[str, dict[str, Json]]


def write_page(template: str, report: Json, charts: Charts, page: Path, numbers: Path) -> None:
    write_json(numbers, report)
    write_text(page, render(template, report, charts))


def render(template: str, report: Json, charts: Charts) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        optimized=False,  # a template is rendered once, so compiling it is the cost
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    for name, form in {"count": ",.0f", "fixed": ".2f", "signed": "+.2f", "percent": ".1%"}.items():
        environment.filters[name] = lambda number, form=form: _number(number, form)
    environment.filters["fine"] = lambda number, sign=False: _number(number, "+" * sign + ".4f")
    environment.filters["duration"] = duration
    return environment.get_template(f"{template}.html.j2").render(**report, charts=charts)


def _number(number: float | None, form: str) -> str:
    return "–" if number is None else format(number, form).replace("-", "−")
