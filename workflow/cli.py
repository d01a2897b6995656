"""The `gradatim` command. Each subcommand imports only what it needs, since `run` must start fast."""

import argparse
import io
import os
import signal
import sys
from pathlib import Path

from scoring.errors import InputError

WIDEST_BEAM = 100


def main() -> None:
    if sys.argv[1:2] == ["run"]:
        _run(sys.argv[2:])
    arguments = vars(_parser().parse_args())
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # as in `| head`
    try:
        if arguments.pop("command") == "show":
            _show(**arguments)
        else:
            from workflow.translate import translate

            translate(**arguments)
    except (InputError, OSError) as error:
        sys.exit(f"gradatim: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def _parser() -> argparse.ArgumentParser:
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
    translate = commands.add_parser("translate", help="translate lines with a trained model")
    translate.add_argument("run", type=Path, metavar="RUN_FOLDER")
    translate.add_argument("text", type=Path, nargs="?", help="a file (default: standard input)")
    translate.add_argument("--beam", type=_beam, default=5, help="1 is greedy (default: 5)")
    translate.add_argument("--device", choices=["auto", "cpu", "cuda"], default="auto")
    translate.add_argument(
        "--attention", type=Path, metavar="FILE", help="write attention weights as JSON Lines"
    )
    return parser


def _beam(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= WIDEST_BEAM:
        raise argparse.ArgumentTypeError(f"must be from 1 to {WIDEST_BEAM}")
    return int(text)


def _show(table: Path, by: str | None, pairs: int) -> None:
    from workflow.show import describe

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    print(describe(table, by, max(0, pairs)))


def _run(arguments: list[str]) -> None:
    package = Path(__file__).resolve().parent
    # A wheel carries the Snakefile and its profile inside this package; a clone has them at its root.
    home = package if (package / "Snakefile").exists() else package.parent
    snakemake = [sys.executable, "-P", "-m", "snakemake", "--snakefile", str(home / "Snakefile")]
    os.execv(sys.executable, [*snakemake, *arguments])
