# Settings, the user's own rules, and the share of the machine.

import json
import sys
from pathlib import Path

from scoring.errors import InputError
from workflow.commands import JOB, available_cpus, call, code_digest, is_news
from workflow.config_file import holds_settings
from workflow.plan import Plan
from workflow.settings import load_settings


def checked(function):
    """Wraps a rule's function, so that a user's mistake is one message and no traceback."""

    def wrapped(argument):
        try:
            return function(argument)
        except InputError as error:
            sys.exit(f"gradatim: {error}")

    return wrapped


logger.addFilter(is_news)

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


if Path("rules.smk").exists():

    include: Path("rules.smk").absolute()


user_rules = list(workflow.rules)
plan = Plan(settings, lambda path: any(each.is_producer(path) for each in user_rules))

# -j8 on two CPUs would start eight trainings that fight over them.
CPUS = min(workflow.resource_settings.cores or available_cpus(), available_cpus())
if not workflow.remote_exec and workflow.resource_settings.cores:
    workflow.register_resource("_cores", CPUS)
