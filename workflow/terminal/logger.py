"""A Snakemake logger that shows the running jobs and any error, and leaves the rest to the log file.

Snakemake's `--quiet` cannot do this: it also drops those messages from the file, and errors with them.
"""

import logging
import re
import sys
import threading
from pathlib import Path
from typing import Any

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

from gradatim.workflow.terminal.display import Display, RunningJob
from gradatim.workflow.terminal.job_log import JobLog
from gradatim.workflow.terminal.messages import NOTHING_TO_DO, OUR_JOB, is_shown

REFRESH_SECONDS = 0.5
_LACKS_OUTPUT = re.compile(r"Job (\d+) +completed successfully, but some output")
_UNNAMED = ("recipe", "hash", "beam")  # wildcards that would only lengthen a job's name


class TerminalLogger(LogHandlerBase):
    writes_to_stream, writes_to_file, needs_rulegraph = True, False, False
    has_filter, has_formatter = True, False

    def __post_init__(self) -> None:
        settings = self.common_settings
        stream = sys.stdout if settings.stdout else sys.stderr
        self._display = Display(stream, shows_progress=not settings.quiet)
        self._has_started = False
        self._failed: dict[int, str] = {}
        self._closing, self._drawing = threading.Event(), threading.RLock()
        self.has_planned = False  # whether Snakemake got as far as knowing which jobs to run

    def emit(self, record: logging.LogRecord) -> None:
        try:
            with self._drawing:
                if not self.common_settings.dryrun:
                    self._follow_jobs(vars(record))
                if is_shown(record, self.common_settings, self._has_started):
                    self._display.say(self.format(record))
        except Exception:  # which would end Snakemake's logging thread, and hide all later errors
            self.handleError(record)

    def close(self) -> None:
        self._closing.set()
        with self._drawing:
            self._display.close()
            if failed := list(self._failed.values()):
                self._failed.clear()
                others = f" and {len(failed) - 1} more" * (len(failed) > 1)
                self._display.say(
                    f"Stopped, because {failed[0]}{others} failed. Finished work is kept, and "
                    "Snakemake's log is in .snakemake/log."
                )
        super().close()

    def _follow_jobs(self, record: dict[str, Any]) -> None:
        match record.get("event"):
            case LogEvent.WORKFLOW_STARTED:
                self._has_started = True
                threading.Thread(target=self._keep_refreshing, daemon=True).start()
            case LogEvent.RUN_INFO:
                self.has_planned = True
                self._display.plan(record["stats"]["total"])
            case None if record["msg"].startswith(NOTHING_TO_DO):
                self.has_planned = True
            case LogEvent.JOB_INFO:
                self._failed.pop(record["jobid"], None)  # it is being tried again
                self._display.start(record["jobid"], self._running_job(record))
            case LogEvent.JOB_FINISHED:
                self._display.end(record["job_id"], succeeded=True)
            case LogEvent.JOB_ERROR if record["jobid"] not in self._failed:
                self._report_failure(record["jobid"], record["log"], record["rule_msg"])
            # Snakemake sends no JOB_ERROR for a job that ended well but left out an output.
            case LogEvent.ERROR if unfinished := _LACKS_OUTPUT.search(record["msg"]):
                self._report_failure(int(unfinished[1]), [], None)

    def _running_job(self, record: dict[str, Any]) -> RunningJob:
        rule, log = record["rule_name"], next(map(Path, record["log"]), None)
        named = [
            f"seed {value}" if key == "seed" else value
            for key, value in record["wildcards"].items()
            if key not in _UNNAMED
        ]
        # A user's rule has a log to keep its output out of sight, and a page's verdict comes last.
        is_page = any(name.endswith(".html") for name in record["output"])
        is_ours = OUR_JOB in (record["shellcmd"] or "")
        is_echoed = is_ours and not is_page and not self.common_settings.quiet
        return RunningJob(rule, " ".join([rule, *named]), JobLog(log, record["created"]), is_echoed)

    def _report_failure(self, number: int, logs: list[str], cause: str | None) -> None:
        """Names a failed job and its logs, after the last lines of its log if those were not shown."""
        job = self._display.end(number, succeeded=False)
        self._failed[number] = name = job.name if job else f"job {number}"
        unseen = job.log.last_lines if job and not job.is_echoed else ()
        where = f" Its log is {', '.join(logs)}." if logs else ""
        for line in [*unseen, cause, f"Failed: {name}.{where}"]:
            self._display.say(line)

    def _keep_refreshing(self) -> None:
        while not self._closing.wait(REFRESH_SECONDS):
            with self._drawing:
                self._display.refresh()
