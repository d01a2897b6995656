"""What a workflow shows, on a terminal and through a pipe."""

import io
import os
import pty
import re
import subprocess
import sys
import termios
from contextlib import suppress
from pathlib import Path

import pytest
import yaml

from gradatim.workflow.cli import run
from gradatim.workflow.settings.config import load_settings
from gradatim.workflow.terminal.display import Display, RunningJob
from gradatim.workflow.terminal.job_log import JobLog

RULES = r"""
rule slow:
    output: "slow-{seed}.txt"
    log: "slow-{seed}.log"
    shell:
        "printf 'chatter\\n\\r 50%%| 1/2 [00:01<00:07]' > {log}; "
        "for _ in $(seq 600); do [ -e go ] && break; sleep 0.1; done; touch {output}"

rule broken:
    output: "broken.txt"
    log: "broken.log"
    shell: "echo 'the real' cause > {log}; exit 3"

rule forgetful:
    output: "forgotten.txt"
    shell: "true"
"""


@pytest.fixture
def folder(folder):
    (folder.path / "rules.smk").write_text(RULES)
    return folder


def test_a_terminal_shows_a_running_jobs_progress_and_the_log_its_block(folder):
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    command = [Path(sys.executable).with_name("gradatim"), "run", "slow-1.txt"]
    environment, shown = {**os.environ, "TERM": "xterm"}, b""
    with subprocess.Popen(command, cwd=folder.path, env=environment, stderr=terminal) as workflow:
        os.close(terminal)
        with suppress(OSError):  # as Linux ends a closed terminal
            while chunk := os.read(screen, 4096):
                if b"00:07" in (shown := shown + chunk):
                    (folder.path / "go").touch()
    os.close(screen)
    assert workflow.returncode == 0 and b"0 of 1 jobs done" in shown
    assert b"slow seed 1:  50%| 1/2 [00:01<00:07]" in shown
    assert b"chatter" not in shown and b"jobid" not in shown
    (log,) = folder.path.glob(".snakemake/log/*")
    assert "localrule slow:" in log.read_text()


def test_a_pipe_gets_plain_lines_and_a_failures_cause(folder):
    output = folder.run("broken.txt", "forgotten.txt", "-k", "--latency-wait=0", succeeds=False)
    assert "the real cause\nFailed: broken. Its log is broken.log." in output
    assert "exit status 3" in output and "\x1b" not in output
    assert "Failed: forgetful." in output
    assert re.match(r"Stopped, because \w+ and 1 more failed", output.splitlines()[-1])


def test_a_log_is_followed_across_half_written_lines_and_characters(tmp_path):
    log = JobLog(path := tmp_path / "job.log", started=0)
    assert log.new_lines() == []
    text = "one\n\x1b[31mété\nrest".encode()
    path.write_bytes(text[:10])
    assert log.new_lines() == ["one"]
    path.write_bytes(text)
    assert log.new_lines() == ["été"] and log.new_lines(has_ended=True) == ["rest"]
    path.write_bytes(text + b"\r1/2 [00:01<00:07]Warning\n")
    assert log.new_lines() == ["1/2 [00:01<00:07]", "Warning"]


@pytest.mark.parametrize(
    ("arguments", "adds_cores"),
    [
        ("page", True),
        ("page --config a=1 -k", True),
        ("-j8 page", False),
        ("-nc 2 page", False),
        ("--cores=all page", False),
        ("--profile profiles/slurm page", False),
    ],
)
def test_run_takes_every_cpu_unless_told_otherwise(monkeypatch, arguments, adds_cores):
    called = []
    monkeypatch.setattr(os, "execv", lambda _, command: called.extend(command))
    monkeypatch.setattr(run, "available_cpus", lambda: 7)
    run.run(arguments.split())
    assert ("--cores=7" in called) == adds_cores


def test_init_writes_examples_that_are_valid_settings_and_overwrites_nothing(folder):
    folder.call("init")
    text = (config := folder.path / "config.yaml").read_text(encoding="utf-8")
    assert yaml.safe_load(text) is None
    examples = re.sub(r"(?m)^# ", "", text[text.index("##") :])
    assert "mine" in load_settings(yaml.safe_load(examples)).corpora
    config.write_text("seeds: [4]")
    assert "exists" in folder.call("init", succeeds=False) and config.read_text() == "seeds: [4]"


def test_a_pipe_gets_the_first_line_of_each_phase_and_not_every_redrawing(tmp_path):
    lines = [
        "a baseline seed 1: 90 updates on CPU, in float32",
        "a baseline seed 1: update 2/90, no dev BLEU yet, ETA 0:00:50",
        "a baseline seed 1: update 9/90, no dev BLEU yet, ETA 0:00:40",
        "scoring:   0%| 0/2 [00:00<?]",
        "scoring:  50%| 1/2 [00:01<00:01]",
    ]
    (path := tmp_path / "job.log").write_text("\r".join(lines))
    display = Display(shown := io.StringIO(), shows_progress=True)
    display.start(1, RunningJob("rule", "job", JobLog(path, started=0), is_echoed=True))
    display.refresh()
    assert shown.getvalue().splitlines() == [*lines[:2], f"job: {lines[3]}"]
