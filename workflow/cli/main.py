"""The `gradatim` command. Each subcommand imports only what it needs, since `run` must start fast."""

import argparse
import io
import os
import signal
import sys
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import get_args

from gradatim.scoring.curriculum.pacing import INITIAL_COMPETENCE
from gradatim.scoring.errors import InputError, explained
from gradatim.scoring.hardware.devices import Device
from gradatim.train.settings import WIDEST_BEAM

SLURM_PROFILE = "profiles/slurm"


def main() -> None:
    if sys.argv[1:2] == ["run"]:
        _run(sys.argv[2:])
    arguments = vars(_parser().parse_args())
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # as in `| head`
    try:
        if (command := arguments.pop("command")) == "show":
            _show(**arguments)
        elif command == "stream":
            from gradatim.scoring.exports.paced import stream_paced

            stream_paced(stream=sys.stdout.buffer, **arguments)
            sys.stdout.flush()
        else:
            from gradatim.workflow.cli.translate import translate

            translate(**arguments)
    except (InputError, OSError) as error:
        sys.exit(explained(error))
    except KeyboardInterrupt:
        sys.exit(130)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="gradatim", description="Curriculum learning for machine translation."
    )
    parser.add_argument("--version", action="version", version=f"gradatim {version('gradatim')}")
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
    stream = commands.add_parser("stream", help="write sorted lines in the order of a curriculum")
    stream.add_argument("text", type=Path, help="such as data/fren/sorted/rarity.tsv")
    stream.add_argument(
        "--pacing", default="sqrt", help="such as linear, sqrt (default), root-3 or keep-80"
    )
    stream.add_argument(
        "--ramp", type=_epochs, default=1.0, help="epochs until all are admitted (default: 1)"
    )
    stream.add_argument(
        "--initial",
        type=float,
        default=INITIAL_COMPETENCE,
        help="1 is no curriculum (default: 0.01)",
    )
    stream.add_argument("--epochs", type=_epochs, help="stop after this many (default: never)")
    stream.add_argument("--seed", type=_count, default=1)
    stream.add_argument("--skip", type=_count, default=0, help="lines already trained on")
    translate = commands.add_parser("translate", help="translate lines with a trained model")
    translate.add_argument("run", type=Path, metavar="RUN_FOLDER")
    translate.add_argument("text", type=Path, nargs="?", help="a file (default: standard input)")
    translate.add_argument("--beam", type=_beam, default=5, help="1 is greedy (default: 5)")
    translate.add_argument("--device", choices=get_args(Device), default="auto")
    translate.add_argument(
        "--attention", type=Path, metavar="FILE", help="write attention weights as JSON Lines"
    )
    return parser


def _epochs(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) <= 1e6:
            return float(text)
    raise argparse.ArgumentTypeError("must be a number above 0, and at most a million")


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError("must be a whole number, 0 or more")
    return int(text)


def _beam(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= WIDEST_BEAM:
        raise argparse.ArgumentTypeError(f"must be from 1 to {WIDEST_BEAM}")
    return int(text)


def _show(table: Path, by: str | None, pairs: int) -> None:
    from gradatim.workflow.cli.show import describe

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    print(describe(table, by, max(0, pairs)))


def _run(arguments: list[str]) -> None:
    home = Path(__file__).parents[2] / "pipeline"
    snakemake = [sys.executable, "-P", "-m", "snakemake", "--snakefile", str(home / "Snakefile")]
    if not Path(SLURM_PROFILE).exists():
        spellings = {
            f"{flag}{SLURM_PROFILE}": f"{flag}{home / SLURM_PROFILE}" for flag in ("", "--profile=")
        }
        arguments = [spellings.get(word.rstrip("/"), word) for word in arguments]
    os.execv(sys.executable, [*snakemake, *arguments])
