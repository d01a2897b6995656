"""Writes an experiment's self-contained page and its JSON."""

import sys
from pathlib import Path

import vl_convert
from jinja2 import Environment, StrictUndefined

from scoring.storage import write_json, write_text
from workflow.report.charts import charts
from workflow.report.experiment import Experiment, Json, gather


def write_report(experiment: Experiment, page: Path, numbers: Path) -> None:
    report = gather(experiment)
    write_json(numbers, report)
    write_text(page, render(report))
    verdict = report["verdict"]
    print(
        f"{page}: {verdict['outcome']} (test BLEU {verdict['curriculum_bleu']:.2f} with the curriculum, "
        f"{verdict['baseline_bleu']:.2f} without)",
        file=sys.stderr,
    )


def render(report: Json) -> str:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"count": "{:,.0f}".format, "fixed": "{:.2f}".format, "signed": _signed}
    template = environment.from_string(
        Path(__file__).with_name("page.html.j2").read_text(encoding="utf-8")
    )
    return template.render(**report, charts=charts(report), vega=vl_convert.javascript_bundle())  # type: ignore[call-arg]


def _signed(number: float) -> str:
    return f"{number:+.2f}".replace("-", "−")
