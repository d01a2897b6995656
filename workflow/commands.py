"""Builds the shell commands by which rules call the project's typed functions."""

import logging
import shlex
import sys

from gradatim.workflow.code_digest import code_digest

# The exit status of a job that has told the user what is wrong.
EXPLAINED_FAILURE = 65

_PYTHON = shlex.quote(sys.executable)
# Otherwise glibc and Polars' jemalloc hand freed memory to the kernel, and soon fault it in again.
KEEP_MEMORY = (
    f"MALLOC_MMAP_THRESHOLD_={32 << 20}",
    f"MALLOC_TRIM_THRESHOLD_={256 << 20}",
    "_RJEM_MALLOC_CONF=dirty_decay_ms:10000",
)
# -P keeps a user's own train.py from shadowing ours.
JOB = f"{' '.join(KEEP_MEMORY)} {_PYTHON} -P -m gradatim.workflow.jobs"


def call(function: str, **arguments: str) -> str:
    """A rule's command. An argument is a rule's field, such as `input.train`, or text with wildcards.

    Params hold JSON. The command ends in a digest of the function's code, so that Snakemake reruns
    the rule when that changes.
    """
    words = []
    for name, field in arguments.items():
        sign = ":=" if field.startswith("params.") else "="
        words.append(name + sign + (field if "{" in field else f"{{{field}:q}}"))
    digest = code_digest(function.partition(":")[0])
    return f"{{JOB}} {function} {' '.join(words)} 2>&1 | tee {{log:q}} >&2  # code {digest}"


def scorer_module(kind: str) -> str:
    """`pilot` trains models, and `scoring` may not import `train`."""
    return (
        "gradatim.train.pilot"
        if kind == "pilot"
        else f"gradatim.scoring.scorers.{kind.replace('-', '_')}"
    )


def is_news(record: logging.LogRecord) -> bool:
    """A log filter. Snakemake's dump of a failed command would bury the job's own message."""
    message = str(record.msg)
    return not (
        "workflow.job" in message and f"non-zero exit status {EXPLAINED_FAILURE}." in message
    )
