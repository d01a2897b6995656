"""Snakemake's `--logger gradatim`. It finds a logger only by a top-level package of this name."""

from gradatim.workflow.terminal.logger import TerminalLogger as LogHandler

__all__ = ["LogHandler"]
