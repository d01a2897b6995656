# Settings, the user's own rules, and the share of the machine.

import atexit
import gc
import json
import os
import sys
import threading
from pathlib import Path

from gradatim.scoring.errors import InputError
from gradatim.scoring.storage.files import BLOCK_ROWS
from gradatim.workflow.commands import JOB, call, is_news
from gradatim.workflow.settings.config_file import holds_settings
from gradatim.workflow.jobs.locks import OWNER, name_the_other_run, take_over
from gradatim.workflow.jobs.machine import available_cpus, gpus_for
from gradatim.workflow.jobs.plan import Plan
from gradatim.workflow.jobs.resources import (
    NEEDS,
    given,
    millions_in,
    millions_of_pairs,
    resources,
    training_needs,
)
from gradatim.workflow.jobs.run_plan import RunPlan, built_reports
from gradatim.workflow.settings.config import load_settings
from gradatim.workflow.jobs.user_files import as_inputs


def checked(function):
    """Wraps a rule's function, so that a user's mistake is one message and no traceback."""

    def wrapped(argument):
        try:
            return function(argument)
        except InputError as error:
            sys.exit(f"gradatim: {error}")

    return wrapped


atexit.register(gc.freeze)  # collecting garbage at exit would be a tenth of a short run
logger.addFilter(is_news)
logger.addFilter(name_the_other_run)

if checked(holds_settings)(Path("config.yaml")):

    configfile: "config.yaml"


settings = checked(load_settings)(config)

# Wider than a valid name, so that a mistyped one gets our message and not "no rule".
NAME = "[A-Za-z0-9-]+"


wildcard_constraints:
    corpus=NAME,
    scorer=NAME,
    pacing=NAME,
    recipe=NAME,
    variant=NAME,


# Snakemake's rate limiter leaves a timer, and Python would wait up to a second for it at exit.
# This comes before the user's rules, so that a handler of theirs replaces it.
onsuccess:
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer) and "JobScheduler" in repr(thread.function):
            thread.cancel()


if Path("rules.smk").exists():

    include: Path("rules.smk").absolute()


user_rules = list(workflow.rules)
plan = Plan(settings, lambda path: any(each.is_producer(path) for each in user_rules))
runs = RunPlan(plan)

CPUS = min(workflow.resource_settings.cores or available_cpus(), available_cpus())
# The executor is not known yet, but for the local one Snakemake has turned -j from nodes into cores.
if not workflow.remote_exec and workflow.resource_settings.nodes is None:
    # -j8 on two CPUs would start eight trainings that fight over them.
    if workflow.resource_settings.cores:
        workflow.register_resource("_cores", CPUS)


def on_cluster():
    return workflow.remote_exec or workflow.non_local_exec


def cpus_for_corpus(wildcards):
    """A corpus of one block keeps one core busy, so its jobs go side by side."""
    return 1 if 0 < 1e6 * millions_of_pairs(wildcards.corpus) <= BLOCK_ROWS else CPUS


def threads_for(needs, here=cpus_for_corpus):
    """On a cluster a job asks for what it can use; on one machine it takes what is `here`."""
    local = here if callable(here) else lambda w: here
    return lambda w: given(needs, w).threads if on_cluster() else local(w)


if workflow.is_main_process:
    take_over(Path(".snakemake"))
elif workflow.remote_exec:
    os.environ.pop(OWNER, None)
