"""Checks and times gradatim on a GPU, with only what a bare GPU host has installed."""

import os
import sys
from pathlib import Path

# Such a host has a copy of the repository, and too old a Python to install it.
_SOURCE = str(Path(__file__).parents[2] / "src")
sys.path.insert(0, _SOURCE)
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [_SOURCE, os.getenv("PYTHONPATH")]))
