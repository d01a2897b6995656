import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml


class Folder:
    """A working folder, used as a user would."""

    def __init__(self, path):
        self.path = path
        path.mkdir(exist_ok=True)

    def configure(self, **settings):
        (self.path / "config.yaml").write_text(yaml.safe_dump(settings), encoding="utf-8")

    def call(self, *arguments, succeeds=True):
        environment = {key: value for key, value in os.environ.items() if key != "GRADATIM_MIRROR"}
        command = [Path(sys.executable).with_name("gradatim"), *arguments]
        done = subprocess.run(
            command,
            cwd=self.path,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert (done.returncode == 0) == succeeds, done.stdout
        return done.stdout

    def run(self, *arguments, succeeds=True):
        return self.call("run", "-j8", *arguments, succeeds=succeeds)

    def planned(self, *arguments):
        """The jobs that a call would run, by rule."""
        counts = re.findall(r"^(\w+) +(\d+)$", self.run("-n", *arguments), re.MULTILINE)
        return {rule: int(count) for rule, count in counts if rule != "total"}


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path / 'l\'été [1] "x"')


@pytest.fixture(scope="module")
def shared_folder(tmp_path_factory):
    return Folder(tmp_path_factory.mktemp("work"))
