import gzip
import hashlib
import random
import re
from pathlib import Path

import pytest

from gradatim.scoring.corpus.fetch import download
from gradatim.scoring.corpus.settings import Download
from gradatim.scoring.errors import InputError

CONTENT = random.Random(1).randbytes(600_000)
CHECKSUM = "sha256:" + hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def fetch(tmp_path, server, monkeypatch):
    monkeypatch.setattr(download, "RETRY_SECONDS", 0)
    server.files["/a"] = CONTENT

    def run(*paths, name="a.bin", mirrored=None, checksum=CHECKSUM, members=None):
        remote = Download(
            urls=[server.url + path for path in paths], checksum=checksum, members=members or {}
        )
        download.fetch(
            remote, tmp_path / "downloads" / name, mirrored, tmp_path / "verified" / name
        )
        return (tmp_path / "verified" / name).read_bytes()

    return run


@pytest.mark.parametrize("honours_ranges", [True, False])
def test_a_cut_download_is_retried_and_resumed(fetch, server, honours_ranges):
    server.faults, server.honours_ranges = [503, "cut"], honours_ranges
    assert fetch("/a") == CONTENT
    assert server.ranges[0] is None
    assert 0 < int(server.ranges[1][6:-1]) <= 300_000


@pytest.mark.parametrize("now", [CONTENT, CONTENT[::-1]], ids=["same", "replaced"])
def test_the_next_call_resumes_unless_the_file_changed(fetch, server, tmp_path, now):
    server.faults = ["cut", 503, 503, 503]
    with pytest.raises(InputError, match="503"):
        fetch("/a", checksum=None)
    assert not (tmp_path / "downloads" / "a.bin").exists()
    server.files["/a"] = now
    assert fetch("/a", checksum=None) == now
    assert server.ranges[-1] is not None


def test_mirrors_are_tried_in_turn(fetch, server):
    server.files["/wrong"] = b"other bytes"
    assert fetch("/missing", "/wrong", "/a") == CONTENT


@pytest.mark.parametrize(
    "name, checksum", [("a.bin", CHECKSUM), ("a.csv", None), ("a.zip", None), ("a.gz", None)]
)
def test_an_error_page_is_never_kept(fetch, server, tmp_path, name, checksum):
    server.files["/page"] = b"<!DOCTYPE html><html>Sign in</html>"
    with pytest.raises(InputError) as raised:
        fetch("/page", name=name, checksum=checksum)
    for needed in (
        f"{server.url}/page",
        str(tmp_path / "downloads" / name),
        "reports/demo_rarity_sqrt.html",
    ):
        assert needed in str(raised.value)
    assert not list((tmp_path / "downloads").iterdir())


def test_mirrored_and_hand_placed_files_are_verified_and_never_deleted(fetch, server, write):
    assert fetch("/a", mirrored=Path(write("mirror/a.bin", CONTENT))) == CONTENT
    placed = Path(write("downloads/a.bin", b"wrong"))
    with pytest.raises(InputError, match="not the expected file"):
        fetch("/a")
    assert placed.read_bytes() == b"wrong"
    placed.write_bytes(CONTENT)
    assert fetch("/a") == CONTENT
    assert server.ranges == []


@pytest.mark.parametrize(
    "checksum",
    ["md5:b1946ac92492d2347c6235b4d2611184", "git-blob:ce013625030ba8dba906f756967f9e9ca394464a"],
)
def test_other_kinds_of_checksum(fetch, server, checksum):
    server.files["/hello"] = b"hello\n"
    assert fetch("/a", "/hello", checksum=checksum) == b"hello\n"


def test_a_repacked_archive_passes_on_its_members(fetch, server, archive):
    server.files["/good"] = Path(archive("good.tgz", {"m": CONTENT})).read_bytes()
    server.files["/bad"] = Path(archive("bad.tgz", {"m": b"other"})).read_bytes()
    assert (
        fetch("/bad", "/good", name="a.tgz", members={"m": CHECKSUM[7:]}) == server.files["/good"]
    )


def test_a_failure_never_shows_a_password_or_a_token(server, tmp_path):
    url = server.url.replace("//", "//ann:hunter2@") + "/gone.zip?token=s3cret"
    with pytest.raises(InputError, match=r"/gone\.zip\n.* 404") as caught:
        download.fetch(Download(urls=[url]), tmp_path / "gone.zip", None, tmp_path / "link")
    assert not {"hunter2", "s3cret"} & set(re.findall(r"\w+", str(caught.value)))


@pytest.mark.parametrize("faults", [[], ["cut"]])
@pytest.mark.parametrize("name", ["a.bin", "a.gz"])
def test_a_content_encoding_is_undone_unless_it_is_the_files_own(fetch, server, name, faults):
    server.files["/a"], server.headers = gzip.compress(CONTENT), {"Content-Encoding": "gzip"}
    server.faults = list(faults)
    assert fetch("/a", name=name, checksum=None) == (
        server.files["/a"] if name == "a.gz" else CONTENT
    )


def test_a_weak_etag_allows_no_resuming(fetch, server):
    server.faults, server.tag_prefix = ["cut"], "W/"
    assert fetch("/a") == CONTENT and server.ranges == [None, None]


def test_a_dangling_link_in_the_mirror_is_named(fetch, tmp_path):
    (tmp_path / "mirrored").symlink_to(tmp_path / "moved")
    with pytest.raises(InputError, match=r"mirrored is a link to .*moved, which does not exist"):
        fetch("/a", mirrored=tmp_path / "mirrored")
