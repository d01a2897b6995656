"""A line for each running job, below the messages so far. A file or a pipe gets plain lines."""

import math
import os
import threading
import time
from collections import defaultdict
from dataclasses import dataclass, field
from statistics import median
from typing import Any, TextIO

from tqdm import tqdm

from gradatim.workflow.terminal.job_log import JobLog, is_progress, names_its_run, phase_of

PLAIN_PROGRESS_SECONDS = 20


@dataclass
class RunningJob:
    rule: str
    name: str
    log: JobLog
    is_echoed: bool  # whether its messages are shown, or left in its log
    started: float = field(default_factory=time.monotonic)
    progress: str = ""
    printed_at: float = -math.inf
    line: tqdm[Any] | None = None


class Display:
    def __init__(self, stream: TextIO, shows_progress: bool) -> None:
        self._stream = stream
        can_redraw = stream.isatty() and os.environ.get("TERM") != "dumb"
        self._is_live = shows_progress and can_redraw
        self._is_plain = shows_progress and not can_redraw
        self._jobs: dict[int, RunningJob] = {}
        self._seconds: dict[str, list[float]] = defaultdict(list)  # of finished jobs, by rule
        self._planned = 0
        self._total: tqdm[Any] | None = None
        tqdm.set_lock(threading.RLock())  # its default starts a process

    def say(self, text: str | None) -> None:
        if text and text != "None":  # Snakemake logs an absent message as this word
            tqdm.write(text, self._stream)
            self._stream.flush()

    def plan(self, jobs: int) -> None:
        self._planned = jobs
        if self._is_live or self._is_plain:
            self.say(f"Planned jobs: {jobs:,}. Snakemake's log is in .snakemake/log.")

    def start(self, number: int, job: RunningJob) -> None:
        if self._total is None:
            self._total = self._new_line("{n} of {total} jobs done, in {elapsed}", self._planned)
        job.line = self._new_line("{desc}")
        self._jobs[number] = job

    def end(self, number: int, succeeded: bool) -> RunningJob | None:
        if job := self._jobs.pop(number, None):
            self._follow(job, has_ended=True)
            if job.line is not None:
                job.line.close()
            if succeeded:
                self._seconds[job.rule].append(time.monotonic() - job.started)
                if self._total is not None:
                    self._total.update()
        return job

    def refresh(self) -> None:
        for job in self._jobs.values():
            self._follow(job)
            if job.line is not None:
                job.line.set_description_str(self.status(job))
        if self._total is not None:
            self._total.refresh()

    def close(self) -> None:
        for number in list(self._jobs):
            self.end(number, succeeded=False)
        if self._total is not None:
            self._total.close()

    def status(self, job: RunningJob) -> str:
        """The job's own word on its progress, or else a guess from the finished jobs of its rule."""
        if job.progress:
            return job.progress if names_its_run(job.progress) else f"{job.name}: {job.progress}"
        elapsed, others = time.monotonic() - job.started, self._seconds[job.rule]
        left = median(others) - elapsed if others else 0
        guess = f", ETA {tqdm.format_interval(left)}" if left > 0 else ""
        return f"{job.name}: {tqdm.format_interval(elapsed)} so far{guess}"

    def _follow(self, job: RunningJob, has_ended: bool = False) -> None:
        for line in job.log.new_lines(has_ended):
            if is_progress(line):
                is_new = phase_of(line) != phase_of(job.progress)
                is_due = time.monotonic() > job.printed_at + PLAIN_PROGRESS_SECONDS
                job.progress = line
                if self._is_plain and (is_new or is_due):
                    self.say(self.status(job))
                    job.printed_at = time.monotonic()
            elif job.is_echoed:
                self.say(line)

    def _new_line(self, form: str, total: int | None = None) -> tqdm[Any] | None:
        if not self._is_live:
            return None
        return tqdm(
            total=total, file=self._stream, bar_format=form, leave=False, dynamic_ncols=True
        )
