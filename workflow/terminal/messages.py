"""Chooses which of Snakemake's own messages reach the terminal. Its log file gets all of them."""

import logging
import re

from snakemake_interface_logger_plugins.common import LogEvent
from snakemake_interface_logger_plugins.settings import OutputSettingsLoggerInterface

NOTHING_TO_DO = "Nothing to be done"
OUR_JOB = "-m gradatim.workflow.jobs"
_NEWS = (NOTHING_TO_DO, "Trying to restart", "Terminating processes", "Will exit after")
_CHATTER = ("Assuming unrestricted shared filesystem", "Building DAG of jobs")
# These only repeat that a job failed. One of ours that ends with status 1 has said why.
_REPEATS = re.compile(
    f"{OUR_JOB} .* returned non-zero exit status 1\\."
    "|Exiting because a job execution failed"
    "|At least one job did not complete successfully"
)


def is_shown(
    record: logging.LogRecord, settings: OutputSettingsLoggerInterface, has_started: bool
) -> bool:
    event, message = vars(record).get("event"), record.getMessage()
    if event == LogEvent.SHELLCMD:
        return settings.printshellcmds
    if event == LogEvent.DEBUG_DAG:
        return settings.debug_dag
    if settings.verbose:
        return True
    if event == LogEvent.JOB_ERROR:
        return settings.show_failed_logs
    if record.levelno >= logging.WARNING:
        return not _REPEATS.search(message)
    if event == LogEvent.RUN_INFO:
        return settings.dryrun
    if event or record.levelno < logging.INFO or message.startswith(_CHATTER):
        return False
    # Commands such as --list-rules answer in plain messages, and start no workflow.
    return settings.dryrun or not has_started or message.startswith(_NEWS)
