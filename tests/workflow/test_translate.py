import gzip
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from gradatim.scoring.curriculum.shard_folder import ShardFolder
from gradatim.scoring.errors import InputError
from gradatim.workflow.cli.translate import translate

STORED = Path(__file__).parents[1] / "stored/format-1"
RUN = STORED / "run"
SOURCES = ShardFolder(STORED / "shards").held_out("test").sources
EXPECTED = (RUN / "test-beam5.txt").read_text().splitlines()
COMMAND = [Path(sys.executable).with_name("gradatim"), "translate", RUN]


@pytest.fixture(autouse=True)
def in_float32(monkeypatch):
    monkeypatch.setattr("gradatim.scoring.hardware.selection._fastest", lambda device: "float32")


@pytest.mark.parametrize(
    "name, saved",
    [
        ("a.txt", lambda text: text.encode()),
        ("a.txt", lambda text: text.replace("\n", " \r\n").replace(" ", "\t ").encode("utf-16")),
        ("a.txt", lambda text: text.replace(" ", "\u2028").encode("utf-8-sig") + b"\n"),
        ("a.gz", lambda text: gzip.compress(text.encode())),
    ],
)
def test_a_line_out_for_each_line_in(write, capfd, name, saved):
    translate(RUN, Path(write(name, saved("\n".join(["", *SOURCES])))), 5, "cpu", None)
    assert capfd.readouterr().out.split("\n") == ["", *EXPECTED, ""]


def test_a_pipe_is_answered_line_by_line_and_bad_bytes_are_named():
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(COMMAND, bufsize=0, **pipes) as process:
        answers = []
        for line in (SOURCES[1], "", SOURCES[1]):
            process.stdin.write(f"{line}\r\n".encode())
            answers.append(process.stdout.readline())
        rest, errors = process.communicate(b"caf\xe9")
    assert answers[0] == answers[2] != answers[1] == b"\n" and rest == b""
    assert (process.returncode, errors[:39]) == (1, b"gradatim: line 4 is not valid UTF-8. Sa")


def test_attention_weights(write, tmp_path):
    text, weights = Path(write("a.txt", f"\n{SOURCES[0]}\n")), tmp_path / "weights.jsonl"
    translate(RUN, text, 5, "cpu", weights)
    found = json.loads(weights.read_text(encoding="utf-8"))
    assert found["line"] == 2
    assert "".join(found["output_pieces"]).replace("▁", " ") == f" {EXPECTED[0]}</s>"
    across = np.array(found["weights"]["source"])
    assert across.shape == (1, 2, len(found["output_pieces"]), len(found["source_pieces"]))
    assert across.sum(-1) == pytest.approx(1, abs=0.02)
    with pytest.raises(InputError, match="exists"):
        translate(RUN, text, 5, "cpu", text)


def test_a_wrong_folder_or_file_is_named(tmp_path):
    with pytest.raises(InputError, match=f"no trained model.*Try {RUN}"):
        translate(STORED, None, 5, "cpu", None)
    with pytest.raises(InputError, match="there is no file"):
        translate(RUN, tmp_path / "none.txt", 5, "cpu", None)
