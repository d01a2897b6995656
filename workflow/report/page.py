"""Writes a self-contained page, and beside it the JSON that holds its numbers."""

import re
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from gradatim.scoring.storage.files import write_json, write_text
from gradatim.train.durations import duration
from gradatim.workflow.report.drawing.svg import Charts, view_name
from gradatim.workflow.report.tables.latex import latex
from gradatim.workflow.report.tables.table import COUNT, FIXED, PERCENT, SIGNED, Tables, spelled

Json = dict[str, Any]
SHOWN_CHARACTERS = 600  # of a sentence
TEMPLATES = Path(__file__).with_name("templates")


@dataclass(frozen=True)
class Page:
    """A report, whose `kind` names its template, with the tables and charts that are made from it."""

    report: Json
    tables: Tables
    charts: Charts
    more: Json = field(default_factory=dict)  # for the template, and not for the JSON

    def write(self, page: Path, numbers: Path, name: str) -> None:
        write_json(numbers, self.report)
        write_text(page, self.html(name))

    def html(self, name: str) -> str:
        """The files that its buttons save are called after `name`."""
        template = _environment().get_template(f"{self.report['kind']}.html.j2")
        stem = re.sub(r"[^\w-]+", "_", name).strip("_")
        return template.render(
            self.report | self.more, tables=self.tables, charts=self.charts, stem=stem
        )


def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        optimized=False,  # a template is rendered once, so compiling it is the cost
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    forms = {"count": COUNT, "fixed": FIXED, "signed": SIGNED, "percent": PERCENT}
    environment.filters |= {name: partial(spelled, form=form) for name, form in forms.items()}
    environment.filters |= {"duration": duration, "latex": latex, "view_name": view_name}
    return environment
