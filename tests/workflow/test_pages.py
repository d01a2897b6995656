"""The pages of `filter` and `compare` in a browser, and the files that pages may not replace."""

import random
import sys
from pathlib import Path

import pytest

from gradatim.scoring.errors import InputError
from gradatim.workflow.cli.main import main
from gradatim.workflow.report import links
from gradatim.workflow.report.paper import write_item


@pytest.fixture
def call(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def run(command):
        monkeypatch.setattr(sys, "argv", ["gradatim", *command.split()])
        main()

    return run


@pytest.fixture
def compared(call, write, demo_pairs, tmp_path):
    references, draws = [target for _, target in demo_pairs[:200]], random.Random(0)
    for name, share in {"ref": 0, "old/1": 0.1, "old/2": 0.1, "new/1": 0.4, "new/2": 0.4}.items():
        words = (["x" if draws.random() < share else w for w in x.split()] for x in references)
        write(name, "".join(" ".join(line) + "\n" for line in words))
    call("compare --reference ref --baseline old/1 old/2 --candidate new/1 new/2 -o cmp.html")
    return tmp_path / "cmp.html"


def test_the_page_of_compare(compared, visit, typeset):
    reader = visit(compared, phone=True)
    assert "It lost on every seed." in reader.page.inner_text("#verdict")
    assert "Keep the baseline." in reader.page.inner_text("#next")
    reader.chart("difference").get_by_text("Seed 2").tap()
    assert reader.page.inner_text("#tip") == "Seed 2\n" + reader.rows("seeds")[1][-1]
    name, table = reader.save("verdicts", "LaTeX")
    assert name == "cmp_new_vs_old.verdicts.tex" and typeset(table).count("chrF++") == 1
    reader.check_fit()


def test_the_page_of_filter(call, write, demo_pairs, tmp_path, visit, typeset):
    address = "https://example.org/" + "a" * 200
    pairs = [*demo_pairs[:300], (address, address)]
    write("crawl.tsv", "".join(f"{fr}\t{en}\n" for fr, en in pairs) + "alone\n")
    call("filter crawl.tsv --languages fr en -o kept --scorer length --keep 80")
    reader = visit(tmp_path / "kept/report.html", phone=True)
    assert "--keep PERCENT" in reader.page.inner_text("#next")
    reader.chart("difficulty").get_by_text("cut").tap()
    assert "% of pairs" in reader.page.inner_text("#tip")
    name, table = reader.save("rejected-examples", "LaTeX")
    assert name == "kept_crawl_tsv.rejected-examples.tex" and "malformed" in typeset(table)
    reader.check_fit()


def test_a_mistyped_table_is_named_with_those_there_are(compared):
    with pytest.raises(InputError, match=r"unknown table 'verdict'.*Known: seeds, verdicts"):
        write_item(compared.with_suffix(".json"), "verdict", Path("cmp.verdict.tex"))


@pytest.mark.parametrize("name", ["index.html", "index.json", "mine.html", "mine.json"])
def test_links_never_replace_a_users_own_file(write, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    own = Path(write(f"reports/{name}", "{}"))
    if name.startswith("index"):
        links.update_index([])
    else:
        links.update_corpus_page("mine", [], {})
    assert list(own.parent.iterdir()) == [own] and own.read_text() == "{}"


def test_the_index_outlasts_a_users_file_that_is_not_json(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("reports/my_own_notes.json", "to do")
    links.update_index([])
    assert "my_own_notes.json is left out" in Path("reports/index.html").read_text()
