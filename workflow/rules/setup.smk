# The settings, the user's own rules, and the names that all the other rules use.
#
# A rule names its files and runs one job:
#   changes(SomeJob, OUTPUT)  is an input that has the rule rerun when OUTPUT is out of date
#   job(SomeJob)              fills the job's fields from the rule's wildcards and named files

import atexit
import gc
import os
import sys
from contextlib import chdir
from pathlib import Path

from gradatim.scoring.errors import reported_errors
from gradatim.workflow.jobs import paths
from gradatim.workflow.jobs.binding import PYTHON, RUN_JOB, TO_LOG_ONLY, Binding, checked
from gradatim.workflow.jobs.command import setting_arguments
from gradatim.workflow.jobs.locks import WORKFLOW_BYTE, FolderLocks
from gradatim.workflow.jobs.machine import available_cpus
from gradatim.workflow.jobs.plan import Plan
from gradatim.workflow.jobs.resources import Allocator
from gradatim.workflow.jobs.run_times import PlannedRun, print_planned_runs
from gradatim.workflow.jobs.stored_runs import keep_unstored_runs
from gradatim.workflow.jobs.user_rules import UserRules
from gradatim.workflow.settings.config import load_settings
from gradatim.workflow.settings.config_file import holds_settings
from gradatim.workflow.terminal.logger import TerminalLogger
from gradatim.workflow.terminal.verdicts import print_verdicts

with reported_errors():
    for given in workflow.config_settings.configfiles:
        holds_settings(Path(given))
    has_config = holds_settings(Path(paths.CONFIG))

if has_config:

    configfile: paths.CONFIG


with reported_errors():
    settings = load_settings(config)

# Wider than a valid name, so that a mistyped one gets our message and not "no rule".
NAME = "[A-Za-z0-9-]+"
# An input that cannot exist, which takes a built-in rule out of the running. With `ruleorder` it
# would quietly stand in whenever the user's rule lacked an input.
LEFT_TO_ANOTHER = "data/(left to another rule)"


wildcard_constraints:
    corpus=NAME,
    scorer=NAME,
    pacing=NAME,
    recipe=NAME,
    variant=NAME,


loggers = workflow.logger_manager.get_log_handlers()
terminal = next((each for each in loggers if isinstance(each, TerminalLogger)), None)
if terminal:
    PYTHON = TO_LOG_ONLY + PYTHON


def announce_runs():
    jobs = workflow.dag.needrun_jobs(exclude_finished=False)
    starting_runs = ("train_baseline", "train_curriculum", "ordered_pairs")
    runs = (job for job in jobs if job.rule.name in starting_runs)
    planned = [PlannedRun(**job.wildcards, threads=job.threads) for job in runs]
    # A dry run has one core, whatever -j says.
    cpus = available_cpus() if workflow.output_settings.dryrun else machine.cpus
    print_planned_runs(plan, planned, cpus)


def pages_of(jobs):
    ours = (job for job in jobs if not plan.user_rules.has_rule(job.rule.name))
    return [Path(page) for job in ours if (page := job.output.get("page"))]


def at_exit(working_folder):
    """Snakemake calls no handler in a dry run, or when there is nothing to do."""
    if workflow.dag is None:
        return
    with chdir(working_folder):  # which Snakemake has left, under --directory
        if workflow.output_settings.dryrun:
            return announce_runs()
        has_failed = any(workflow.dag.needrun_jobs())
        if terminal and terminal.has_planned:
            print_verdicts(
                pages_of(workflow.dag.finished_jobs if has_failed else workflow.dag.jobs)
            )
        runs_again = not has_failed and plan.reports.looks.asks_for_more()
    if runs_again:
        os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])


if workflow.is_main_process:
    atexit.register(at_exit, Path.cwd())

gc.freeze()  # what has been imported lasts to the end, so collections need not look through it


# Before the user's rules, whose handler then takes the place of this one.
onstart:
    announce_runs()


if Path(paths.USER_RULES).exists():

    include: Path(paths.USER_RULES).absolute()


arguments = setting_arguments(workflow.config_settings.configfiles, workflow.config_settings.config)
plan = Plan(settings, UserRules(list(workflow.rules)), arguments)
machine = Allocator(
    cpus=min(workflow.resource_settings.cores or available_cpus(), available_cpus()),
    is_on_cluster=lambda: workflow.remote_exec or workflow.non_local_exec,
)

locks = None
with reported_errors():
    if workflow.is_main_process and not workflow.output_settings.dryrun:
        locks = FolderLocks()
        locks.announce_workflow()
        keep_unstored_runs()
    elif workflow.remote_exec:
        os.environ.pop(WORKFLOW_BYTE, None)

binding = Binding(plan, locks, decides=workflow.is_main_process)
changes, job = binding.changes, binding.job
