"""The last lines of a workflow: each page's path and verdict, whether or not it had to be built."""

import sys
from collections.abc import Iterable
from pathlib import Path

from gradatim.scoring.storage.files import read_json


def print_verdicts(pages: Iterable[Path]) -> None:
    others = []
    for page in sorted(pages):
        numbers = page.with_suffix(".json")
        report = read_json(numbers) if numbers.exists() else {}
        if "verdict" in report:
            from gradatim.workflow.report.verdicts import summary  # slow to import

            print(f"{page}: {summary(report)}", file=sys.stderr)
        elif page.exists():
            others.append(page)
    for page in others:
        print(f"Open {page}", file=sys.stderr)
