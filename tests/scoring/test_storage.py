import pytest

from gradatim.scoring.errors import InputError
from gradatim.scoring.storage.files import atomic_path, read_json, write_text


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path):
    path = tmp_path / "a.txt"
    write_text(path, "old")
    with pytest.raises(OSError, match="No space"), atomic_path(path) as scratch:
        scratch.write_text("half")
        raise OSError("No space left on device")
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_a_newer_format_is_refused(tmp_path):
    write_text(tmp_path / "a.json", '{"format": 99}')
    with pytest.raises(InputError, match="has format 99"):
        read_json(tmp_path / "a.json")


def test_what_a_killed_job_left_is_cleared_away(tmp_path):
    (tmp_path / ".a[1].txt.0123abcd.tmp").write_text("half")
    write_text(tmp_path / "a[1].txt", "whole")
    assert [path.name for path in tmp_path.iterdir()] == ["a[1].txt"]
