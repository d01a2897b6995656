"""The `gradatim` command. It imports a subcommand's module only to run it, since `run` must start fast."""

import argparse
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import get_args

from gradatim.scoring.curriculum.pacing import INITIAL_COMPETENCE
from gradatim.scoring.errors import reported_errors
from gradatim.scoring.hardware.devices import Device
from gradatim.train.evaluation.settings import WORTHWHILE_GAIN, Tokeniser
from gradatim.train.settings import WIDEST_BEAM


def main() -> None:
    is_run = sys.argv[1:2] == ["run"]  # its arguments are Snakemake's to parse
    arguments = (
        {"command": "run", "arguments": sys.argv[2:]} if is_run else vars(_parser().parse_args())
    )
    command = str(arguments.pop("command"))
    if command == "compare":
        # Its matrices are so small that threads would only wait for each other.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # as in `| head`
    with reported_errors():
        getattr(import_module(f"{__package__}.{command}"), command)(**arguments)


class _PrintVersion(argparse.Action):
    """Looks the version up only when asked, which saves every command the time."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"gradatim {version('gradatim')}")
        parser.exit()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="gradatim", description="Curriculum learning for machine translation."
    )
    parser.add_argument(
        "--version",
        action=_PrintVersion,
        nargs=0,
        default=argparse.SUPPRESS,
        help="show the version and exit",
    )
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("init", help="write a commented config.yaml in this folder")
    commands.add_parser("run", help="build targets in this folder; takes Snakemake's arguments")
    _add_filter_arguments(commands.add_parser("filter", help="remove a crawl's bad pairs"))
    _add_compare_arguments(commands.add_parser("compare", help="judge two systems' translations"))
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
        "--pacing", default="sqrt", help="such as sqrt (default), shrink-to-10 or pacings.py:band"
    )
    stream.add_argument("--ramp", type=_epochs, default=1.0, help="T, in epochs (default: 1)")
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
    export = commands.add_parser("export", help="write a trained model for CTranslate2")
    export.add_argument("run", type=Path, metavar="RUN_FOLDER")
    export.add_argument("-o", "--output", type=Path, required=True, metavar="FOLDER")
    runs = commands.add_parser("runs", help="list the trained models, and which no report uses")
    runs.add_argument("--free", action="store_true", help="delete the models that no report uses")
    return parser


def _add_filter_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", type=Path, nargs="+", metavar="FILE", help="a file of pairs, or two aligned files")
    add("--languages", nargs=2, required=True, metavar="CODE", help="in file order, as in: en fr")
    add("-o", "--output", type=Path, required=True, metavar="FOLDER")
    add("--scorer", metavar="NAME", help="default: embedding-fast; embedding is slower and better")
    add("--model", help="the scorer's model, by name or folder")
    add("--keep", type=_percent, metavar="PERCENT", help="of the pairs that pass cleaning")
    add("--like", type=Path, metavar="FOLDER", help="use an earlier result's fitted scorer and cut")
    add("--near-duplicates", action="store_true", help="also reject near-duplicates")
    add("--columns", nargs="+", metavar="CODE", help="each column's language, or skip")
    add("--header", action=argparse.BooleanOptionalAction, help="whether the first row is one")
    for key in ("format", "separator", "sheet", "encoding"):
        add(f"--{key}", help="only if it is not found by itself")


def _add_compare_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    for name, meaning in {
        "reference": "a file for each reference",
        "baseline": "a file for each seed",
        "candidate": "a file for each seed, in the same order",
    }.items():
        add(
            f"--{name}",
            type=Path,
            nargs="+",
            action="extend",
            required=True,
            metavar="FILE",
            help=meaning,
        )
    add("-o", "--output", type=Path, required=True, metavar="PAGE", help="its JSON goes beside it")
    add("--source", type=Path, metavar="FILE", help="pairs with one source are resampled together")
    add("--documents", type=Path, metavar="FILE", help="each line's document, to resample by")
    add("--language", default="", metavar="CODE", help="of the references; it picks the tokeniser")
    add("--tokeniser", "--tokenize", choices=get_args(Tokeniser), help="default: 13a")
    add("--no-chrf", action="store_true", help="leave out chrF++")
    add(
        "--metric",
        nargs="+",
        action="append",
        default=[],
        metavar=("NAME", "FILE"),
        help="your own metric: a file of sentences' scores for each baseline, then each candidate",
    )
    add("--lower-is-better", nargs="+", default=[], metavar="NAME", help="of your own metrics")
    add(
        "--worthwhile-gain",
        type=_gain,
        default=WORTHWHILE_GAIN,
        metavar="BLEU",
        help=f"the smallest gain that matters (default: {WORTHWHILE_GAIN})",
    )
    add(
        "--first-look",
        type=_count,
        metavar="SEEDS",
        help="if you added seeds: how many you began with",
    )


def _gain(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) <= 100:
            return float(text)
    raise argparse.ArgumentTypeError("must be a number from 0 to 100")


def _percent(text: str) -> float:
    with suppress(ValueError):
        if 1 <= (percent := float(text.removesuffix("%"))) <= 100:
            return percent
    raise argparse.ArgumentTypeError("must be a percentage from 1 to 100, such as 80")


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
