import io
import os
import shutil
import subprocess
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import polars as pl
import pytest
from hypothesis import settings

from gradatim.scoring.corpus.prepare import prepare_corpus
from gradatim.scoring.corpus.settings import CorpusData
from gradatim.scoring.scorers import running
from gradatim.scoring.scorers.inputs import Pairs
from gradatim.scoring.storage.files import read_json
from gradatim.scoring.storage.tables import Shard
from gradatim.workflow.jobs.binding import KEEP_MEMORY
from tests.browser import Reader

# Idle OpenMP threads would otherwise spin, and starve the other test processes.
os.environ["OMP_WAIT_POLICY"] = "passive"
os.environ["OMP_NUM_THREADS"] = "1"  # each core has a test process; Snakemake gives jobs their own
os.environ.update(each.split("=") for each in KEEP_MEMORY)  # for xdist's workers, as for jobs
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """Real corpora, which their licences keep out of the project."""
    folder = Path(os.environ.get("GRADATIM_TEST_DATA", Path(__file__).parents[2] / "shared"))
    if not (folder / "samples").is_dir():
        pytest.skip("no real corpora: set GRADATIM_TEST_DATA to a folder with samples/ and mirror/")
    return folder


@pytest.fixture(scope="session")
def kenlm_module():
    return pytest.importorskip("kenlm", reason="kenlm has no build for Python 3.15")


@pytest.fixture(scope="session")
def score_table():
    """Runs a scorer on a Parquet table, in one job or as `shards` of them."""

    def run(table, output, scorer, shards=None):
        pairs = Pairs(table, output.with_name("fitted"), output.with_name("parts"))
        if shards:
            tables = [output.with_name(f"{number}.parquet") for number in range(shards)]
            running.fit(scorer, pairs)
            for number, each in enumerate(tables):
                running.score_shard(scorer, pairs, Shard(number, shards), each)
            running.gather(scorer, pairs, tables, output)
        else:
            running.score(scorer, pairs, output)
        shutil.rmtree(pairs.parts, ignore_errors=True)  # as a finished job does
        return pl.read_parquet(output, glob=False)

    return run


@pytest.fixture
def write(tmp_path):
    def write_file(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return str(path)

    return write_file


@pytest.fixture
def prepare(tmp_path):
    """Prepares a corpus, by default French-English with nothing split off, and checks its books."""

    def run(train, **options):
        defaults = {"languages": ["fr", "en"], "split": {"dev": 0, "test": 0}}
        corpus = CorpusData.model_validate({**defaults, "train": train, **options})
        paths = {name: Path(name) for _, entry in corpus.entries() for name in entry.locations()}
        folder = tmp_path / "prepared"
        prepare_corpus(corpus, paths, folder)
        names = ("train", "dev", "test", "rejected")
        tables = {name: pl.read_parquet(folder / f"{name}.parquet") for name in names}
        summary = read_json(folder / "summary.json")
        ids = sorted(id_ for table in tables.values() for id_ in table["id"])
        assert ids == list(range(summary["read"])), "kept + rejected must equal read"
        return SimpleNamespace(
            **tables,
            folder=folder,
            read=summary["read"],
            warnings=summary["warnings"],
            pairs=tables["train"].select("source", "target").rows(),
            reasons=tables["rejected"].select("line", "reason").rows(),
        )

    return run


@pytest.fixture
def aligned(write):
    """Writes pairs as two files, and gives their entry."""

    def write_pairs(pairs, name="corpus", languages=("fr", "en")):
        return {
            language: write(f"{name}.{language}", "".join(f"{pair[side]}\n" for pair in pairs))
            for side, language in enumerate(languages)
        }

    return write_pairs


@pytest.fixture(scope="session")
def demo_pairs():
    from gradatim.scoring.corpus.demo.grammar import Grammar

    grammar = Grammar(seed=7)
    return list(dict.fromkeys(tuple(grammar.sentence()) for _ in range(3000)))


@pytest.fixture
def archive(tmp_path):
    """Packs members into a zip or tar, as the name says."""

    def pack(name, members):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        members = {
            key: data if isinstance(data, bytes) else data.encode() for key, data in members.items()
        }
        if path.suffix == ".zip":
            with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as zipped:
                for member, data in members.items():
                    zipped.writestr(member, data)
        else:
            with tarfile.open(
                path, "w:" + {".tar": "", ".tgz": "gz"}.get(path.suffix, path.suffix[1:])
            ) as tarred:
                for member, data in members.items():
                    info = tarfile.TarInfo(member)
                    info.size = len(data)
                    tarred.addfile(info, io.BytesIO(data))
        return str(path)

    return pack


@pytest.fixture
def server():
    """A loopback file server. Each request takes the next of `faults`: a status, or "cut"."""
    state = SimpleNamespace(
        files={}, faults=[], ranges=[], honours_ranges=True, tag_prefix="", headers={}
    )

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            fault = state.faults.pop(0) if state.faults else None
            if isinstance(fault, int) or self.path not in state.files:
                return self.send_error(fault or 404)
            whole = state.files[self.path]
            tag = f'{state.tag_prefix}"{hash(whole)}"'
            state.ranges.append(wanted := self.headers["Range"])
            resumed = wanted and state.honours_ranges and self.headers.get("If-Range", tag) == tag
            body = whole[int(wanted[6:-1]) :] if resumed else whole
            self.send_response(206 if resumed else 200)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("ETag", tag)
            if resumed:
                self.send_header(
                    "Content-Range", f"{wanted.replace('=', ' ')}{len(whole) - 1}/{len(whole)}"
                )
            for name, value in state.headers.items():
                self.send_header(name, value)
            self.end_headers()
            return self.wfile.write(body[: len(body) // 2] if fault == "cut" else body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as listening:
        state.url = f"http://127.0.0.1:{listening.server_port}"
        threading.Thread(target=listening.serve_forever, args=(0.01,), daemon=True).start()
        yield state
        listening.shutdown()


@pytest.fixture(scope="module")
def readers():
    """One at a desk and one with a phone, since a new tab costs more than most tests."""
    from playwright.sync_api import sync_playwright

    if not shutil.which("chromium"):
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield {phone: Reader(browser, phone) for phone in (False, True)}


@pytest.fixture
def visit(readers):
    for reader in readers.values():
        reader.trouble.clear()
    yield lambda path, phone=False: readers[phone].open(path)
    assert [each for reader in readers.values() for each in reader.trouble] == []


@pytest.fixture
def typeset(tmp_path):
    """Compiles LaTeX in an article, checks that it fits, and returns the text of the PDF."""
    if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
        pytest.skip("needs pdflatex and pdftotext on PATH")

    def run(*parts, preamble=r"\documentclass{article}"):
        document = "\n".join([preamble, r"\begin{document}", *parts, r"\end{document}"])
        (tmp_path / "paper.tex").write_text(document, encoding="utf-8")
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace")
        assert done.returncode == 0, done.stdout
        assert [line for line in done.stdout.splitlines() if "Overfull" in line] == []
        return subprocess.check_output(
            ["pdftotext", "-layout", "paper.pdf", "-"], cwd=tmp_path, text=True
        )

    return run
