"""The `gradatim` command."""

import argparse
import io
import os
import sys
from pathlib import Path

from scoring.errors import InputError


def main() -> None:
    if sys.argv[1:2] == ["run"]:
        _run(sys.argv[2:])
    parser = argparse.ArgumentParser(
        prog="gradatim", description="Curriculum learning for machine translation."
    )
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("run", help="build targets in this folder; takes Snakemake's arguments")
    show = commands.add_parser(
        "show", help="summarise a table, with its easiest, middle and hardest pairs"
    )
    show.add_argument("table", type=Path)
    show.add_argument(
        "--by", metavar="COLUMN", help="the score to order by (default: each in turn)"
    )
    show.add_argument("-n", "--pairs", type=int, default=3, help="pairs of each kind (default: 3)")
    arguments = parser.parse_args()

    from workflow.show import describe  # imports Polars, which `run` must not wait for

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        print(describe(arguments.table, arguments.by, max(0, arguments.pairs)))
    except InputError as error:
        sys.exit(f"gradatim: {error}")


def _run(arguments: list[str]) -> None:
    package = Path(__file__).resolve().parent
    # A wheel carries the Snakefile and its profile inside this package; a clone has them at its root.
    home = package if (package / "Snakefile").exists() else package.parent
    snakemake = [sys.executable, "-P", "-m", "snakemake", "--snakefile", str(home / "Snakefile")]
    os.execv(sys.executable, [*snakemake, *arguments])
