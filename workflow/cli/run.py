"""`gradatim run`: Snakemake with gradatim's Snakefile, in any folder."""

import os
import re
import sys
from itertools import dropwhile, takewhile
from pathlib import Path

from gradatim.scoring.errors import InputError
from gradatim.workflow.jobs.machine import available_cpus

PIPELINE = Path(__file__).parents[2] / "pipeline"
SLURM_PROFILE = "profiles/slurm"
# An argument that sets the number of jobs, or names a profile or a cluster that does.
_SETS_JOBS = re.compile(r"-[a-zA-Z]*[jce]|--(jobs|cores|executor|(workflow-)?profile)(=|$)")


def run(arguments: list[str]) -> None:
    moves = any(
        word in ("-d", "--directory") or word.startswith("--directory=") for word in arguments
    )
    if not moves and not os.access(".", os.W_OK):
        raise InputError(
            f"{Path.cwd()} is read-only. Run in a folder that results can be written to."
        )
    _check_config_files(arguments)
    if not Path(SLURM_PROFILE).exists():
        spellings = {
            f"{flag}{SLURM_PROFILE}": f"{flag}{PIPELINE / SLURM_PROFILE}"
            for flag in ("", "--profile=")
        }
        arguments = [spellings.get(word.rstrip("/"), word) for word in arguments]
    if not any(map(_SETS_JOBS.match, arguments)) and "SNAKEMAKE_PROFILE" not in os.environ:
        arguments = [f"--cores={available_cpus()}", *arguments]
    snakemake = [
        sys.executable,
        "-P",
        "-m",
        "snakemake",
        "--snakefile",
        str(PIPELINE / "Snakefile"),
    ]
    os.execv(sys.executable, [*snakemake, *arguments])


def _check_config_files(arguments: list[str]) -> None:
    """Checks the files of `--configfile`, which Snakemake would expand before the Snakefile could."""
    words = [
        part for word in arguments for part in word.split("=", word.startswith("--configfile"))
    ]
    after = list(dropwhile(lambda word: not word.startswith("--configfile"), words))[1:]
    for name in takewhile(lambda word: not word.startswith("-"), after):
        from gradatim.workflow.settings.config_file import holds_settings

        holds_settings(Path(name))
