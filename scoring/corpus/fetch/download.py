"""Fetches a corpus file from the mirror folder, the download folder or its URLs, and verifies it."""

import hashlib
import os
import time
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

import requests
import urllib3

from gradatim.scoring.corpus.fetch.archives import Source, without_secrets
from gradatim.scoring.corpus.settings import Download
from gradatim.scoring.errors import InputError
from gradatim.scoring.progress import progress_bar

ATTEMPTS = 3  # in a row that bring no new bytes
RETRY_SECONDS = 1.0
TIMEOUT_SECONDS = (10, 60)  # to connect, and between bytes
MIRROR_ONLY = ("mirror",)  # the `urls` of a file that has no address


def fetch(download: Download, file: Path, mirrored: Path | None, link: Path) -> None:
    """Points `link` at a verified copy: `mirrored` if it exists, or else `file`.

    Snakemake deletes a job's outputs, so the job's output is only the link. A half-finished or
    hand-placed file survives, and is verified like any other.
    """
    for path in (mirrored, file):
        if path and path.is_symlink() and not path.exists():
            raise InputError(
                f"{path} is a link to {path.readlink()}, which does not exist. Mend or delete it."
            )
    found = next((path for path in (mirrored, file) if path and path.is_file()), None)
    if found is None and download.urls == MIRROR_ONLY:
        place = mirrored or Path("FOLDER", file.parent.parent.name, file.name)
        raise InputError(
            f"{file.name} cannot be downloaded, and there is no {place}. Name the folder that holds "
            f"{place.parent.name}/{file.name} with `mirror: FOLDER`, or put the file at {file.resolve()}."
        )
    if found is None:
        _download(download, file, mirrored)
    elif fault := _fault(found, download):
        raise InputError(f"{found} is not the expected file: {fault}. Replace or delete it.")
    link.parent.mkdir(parents=True, exist_ok=True)
    link.unlink(missing_ok=True)
    # A relative link survives moving the working folder.
    in_mirror = found is not None and found != file
    link.symlink_to((found or file).resolve() if in_mirror else os.path.relpath(file, link.parent))


def _download(download: Download, file: Path, mirrored: Path | None) -> None:
    failures = [f"  {mirrored}\n    not in the mirror"] if mirrored else []
    for url in download.urls:
        # One partial file per URL, since mirrors may pack the same members differently.
        partial = file.with_name(
            f".partial-{hashlib.sha256(url.encode()).hexdigest()[:8]}-{file.name}"
        )
        partial.parent.mkdir(parents=True, exist_ok=True)
        fault = _transfer_with_retries(url, partial)
        if not fault:
            fault = _fault(partial, download)
            _validator(partial).unlink(missing_ok=True)
            if not fault:
                partial.replace(file)
                return
            partial.unlink()
        failures.append(f"  {without_secrets(url)}\n    {fault}")
    raise InputError(
        "\n".join(
            [
                f"cannot download {file.name}:",
                *failures,
                f"Fetch it elsewhere and put it at {file.resolve()}, then run the same command.",
                "To try gradatim with no network: gradatim run reports/demo_rarity_sqrt.html",
            ]
        )
    )


def _transfer_with_retries(url: str, partial: Path) -> str | None:
    """Downloads into `partial`. Returns what went wrong, or None once the file is complete."""
    furthest, fruitless = _size(partial), 0
    while True:
        try:
            _transfer(url, partial)
        except requests.HTTPError as error:
            status = error.response.status_code
            fault = f"the server answered {status} {error.response.reason}"
            if status < 500 and status not in (408, 416, 429):
                return fault
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            fault = f"no connection, or it was cut ({type(error).__name__})"
        else:
            return None
        fruitless = 0 if _size(partial) > furthest else fruitless + 1
        furthest = max(furthest, _size(partial))
        if fruitless == ATTEMPTS:
            return fault
        time.sleep(RETRY_SECONDS * fruitless)


def _transfer(url: str, partial: Path) -> None:
    headers = {"User-Agent": "gradatim", "Accept-Encoding": "identity"}
    if _size(partial) and _validator(partial).exists():
        headers |= {
            "Range": f"bytes={_size(partial)}-",
            "If-Range": _validator(partial).read_text(),
        }
    with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT_SECONDS) as response:
        if response.status_code == requests.codes.range_not_satisfiable:
            partial.unlink(missing_ok=True)
        response.raise_for_status()
        start = _size(partial) if response.status_code == requests.codes.partial else 0
        if start and not response.headers.get("Content-Range", "").startswith(f"bytes {start}-"):
            partial.unlink()
            raise requests.ConnectionError("the server sent another range")
        # A server may call a .gz file's own compression an encoding, and then it is not to be undone.
        is_gzip = partial.suffix.lower() in (".gz", ".tgz")
        decodes = response.headers.get("Content-Encoding", "identity") != "identity" and not is_gzip
        _note_version(partial, None if decodes else response.headers)
        length = response.headers.get("Content-Length")
        with (
            partial.open("ab" if start else "wb") as stream,
            progress_bar(
                desc=urlsplit(url).path.rpartition("/")[2],
                initial=start,
                total=start + int(length) if length and not decodes else None,
                unit="B",
                unit_scale=True,
            ) as progress,
        ):
            for chunk in response.raw.stream(1 << 16, decode_content=decodes):
                progress.update(stream.write(chunk))


def _note_version(partial: Path, headers: Mapping[str, str] | None) -> None:
    """Stores the version that a resumed download must match. A weak ETag allows no resuming."""
    tag = headers.get("ETag", headers.get("Last-Modified")) if headers else None
    if tag and not tag.startswith("W/"):
        _validator(partial).write_text(tag)
    else:
        _validator(partial).unlink(missing_ok=True)


def _validator(partial: Path) -> Path:
    """The file that holds the remote version, so that a resumed download never joins two versions."""
    return partial.with_name(partial.name + ".version")


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _fault(path: Path, download: Download) -> str | None:
    """Why `path` is not the file described, or None if it is."""
    fault = None
    if download.checksum:
        kind, _, expected = download.checksum.partition(":")
        prefix = f"blob {_size(path)}\0".encode() if kind == "git-blob" else b""
        with path.open("rb") as stream:
            digest = hashlib.new("sha1" if prefix else kind, prefix, usedforsecurity=False)
            actual = hashlib.file_digest(stream, lambda: digest).hexdigest()
        if actual == expected:
            return None
        fault = f"its {kind} is {actual}, not {expected}"
    try:
        return _member_fault(path, download) if download.members else fault or _shape_fault(path)
    except InputError as error:
        return str(error)


def _member_fault(path: Path, download: Download) -> str | None:
    for member, expected in download.members.items():
        digest = hashlib.sha256()
        with Source(path, "the archive", member).open() as stream:
            while chunk := stream.read(1 << 20):
                digest.update(chunk)
        if digest.hexdigest() != expected:
            return f"the sha256 of its member {member} is {digest.hexdigest()}, not {expected}"
    return None


def _shape_fault(path: Path) -> str | None:
    """Recognises an error page or a cut archive, where there is no hash to check."""
    source = Source(path, "the file")
    if source.is_archive():
        return None if source.members() else "it is an empty archive"
    with source.open() as stream:
        start = stream.read(1024).lstrip().lower()
        while stream.read(1 << 20):
            pass
    if start.startswith((b"<!doctype html", b"<html")):
        return "it is a web page"
    return None if start else "it is empty"
