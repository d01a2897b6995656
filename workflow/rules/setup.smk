# The settings, the user's own rules, and the names that all the other rules use.
#
# A rule names its files and runs one job:
#   changes(SomeJob, OUTPUT)  is an input that has the rule rerun when OUTPUT is out of date
#   job(SomeJob)              fills the job's fields from the rule's wildcards and named files

import atexit
import os
from pathlib import Path

from gradatim.scoring.errors import reported_errors
from gradatim.workflow.jobs import paths
from gradatim.workflow.jobs.binding import PYTHON, RUN_JOB, Binding, checked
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


def announce_runs():
    jobs = workflow.dag.needrun_jobs(exclude_finished=False) if workflow.dag else ()
    runs = (job for job in jobs if job.rule.name in ("train_baseline", "train_curriculum"))
    planned = [PlannedRun(**job.wildcards, threads=job.threads) for job in runs]
    # A dry run has one core, whatever -j says.
    cpus = available_cpus() if workflow.output_settings.dryrun else machine.cpus
    print_planned_runs(plan, planned, cpus)


if workflow.output_settings.dryrun:  # which calls no handler
    atexit.register(announce_runs)


# Before the user's rules, whose handlers then take the place of these.
onstart:
    announce_runs()


onsuccess:
    plan.reports.looks.rerun_if_asked()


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
