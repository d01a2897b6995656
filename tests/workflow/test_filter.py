"""`gradatim filter`, with `length` as the scorer so that the cut is known."""

import gzip
import json
import sys

import polars as pl
import pytest

from gradatim.workflow.cli.main import main
from gradatim.workflow.filtering.cut import CutRule

SHORT = [
    ("The cat is asleep.", "Le chat dort à côté."),
    ("We are late again.", "Nous sommes en retard."),
    ("She reads a book.", "Elle lit un livre."),
]
LONG = ("I do not know where he put the keys.", "Je ne sais pas où il a mis les clés.")
PAIRS = [SHORT[0], LONG, SHORT[1], SHORT[0], SHORT[2]]
IS_KEPT = [True, False, True, False, True]
BY_LENGTH = ["--scorer", "length", "--keep", "75"]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def call(*arguments, output="kept"):
        command = ["filter", *arguments, "--languages", "en", "fr", "-o", output]
        monkeypatch.setattr(sys, "argv", ["gradatim", *command])
        main()
        return tmp_path / output

    return call


def kept(rows):
    return [row for row, is_kept in zip(rows, IS_KEPT, strict=True) if is_kept]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_kept_rows_are_as_they_were(run, write, encoding, ending):
    top = f"My crawl{ending}url;fr;en{ending}"
    rows = [f'"a{ending}{n}";{fr} ;"{en}"{ending}' for n, (en, fr) in enumerate(PAIRS)]
    write("crawl.csv", top + "".join(rows), encoding)
    output = run("crawl.csv", *BY_LENGTH)
    assert (output / "crawl.csv").read_bytes() == (top + "".join(kept(rows))).encode(encoding)
    rejected = pl.read_parquet(output / "rejected.parquet")
    assert rejected["line", "reason", "difficulty"].rows() == [
        (9, "duplicate", None),
        (5, "score", 10),
    ]


def test_two_compressed_files_in_either_order(run, write):
    for place, name in enumerate(["c.en.gz", "c.fr.gz"]):
        write(name, gzip.compress("\n".join(pair[place] for pair in PAIRS).encode()))
    output = run("c.fr.gz", "c.en.gz", *BY_LENGTH)
    for place, name in enumerate(["c.en.gz", "c.fr.gz"]):
        lines = gzip.decompress((output / name).read_bytes()).decode().split("\n")
        assert lines == [pair[place] for pair in kept(PAIRS)]


def test_other_formats_give_a_tsv(run, tmp_path):
    table = pl.DataFrame(PAIRS, ["en", "fr"], orient="row")
    table = table.with_columns(line=pl.int_range(5), note=pl.lit("a\tb"), tags=["x", "y"])
    table.write_parquet(tmp_path / "crawl.parquet")
    output = run("crawl.parquet", *BY_LENGTH)
    rows = [f'{en}\t{fr}\t{n}\ta b\t["x", "y"]' for n, (en, fr) in enumerate(PAIRS)]
    lines = (output / "crawl.tsv").read_text().splitlines()
    assert lines == ["en\tfr\tline_input\tnote\ttags", *kept(rows)]


def test_every_row_is_counted_and_text_stays_text(run, write):
    tagged = ("<script>alert(1)</script> is a tag.", "<script>alert(1)</script> est une balise.")
    numbered = [(f"Room {n} is free.", f"La chambre {n} est libre.") for n in range(3)]
    write("c.tsv", "".join(f"{en}\t{fr}\n" for en, fr in [*PAIRS, tagged, *numbered]) + "alone\n")
    output = run("c.tsv", "--scorer", "length", "--keep", "90%", "--near-duplicates")
    report = json.loads((output / "report.json").read_text())
    reasons = {group["reason"]: group["pairs"] for group in report["rejected"]}
    assert reasons == {"duplicate": 1, "malformed": 1, "near_duplicate": 2, "score": 1}
    assert report["kept"] == len((output / "c.tsv").read_text().splitlines()) == 5
    assert "<script>alert" not in (output / "report.html").read_text()


def test_another_share_scores_nothing_again_and_another_file_takes_the_same_cut(run, write):
    write("a.tsv", "".join(f"{en}\t{fr}\n" for en, fr in PAIRS))
    output = run("a.tsv", "--scorer", "rarity", "--keep", "100")
    [scores] = output.glob(".gradatim/*/raw.parquet")
    written = scores.stat().st_mtime_ns
    run("a.tsv", "--scorer", "rarity", "--keep", "75")
    assert scores.stat().st_mtime_ns == written
    # Fitted to this file, rarity would put its one long pair under the cut.
    write("b.tsv", "Buy buy buy buy buy now.\tAchetez-le donc maintenant.\n" + "\t".join(SHORT[1]))
    assert (run("b.tsv", "--like", "kept", output="b") / "b.tsv").read_text() == "\t".join(SHORT[1])


@pytest.mark.parametrize(
    "arguments, output, message",
    [
        (["a.tsv", *BY_LENGTH], ".", "is not empty"),
        (["b.tsv", *BY_LENGTH], "kept", "holds the result for"),
        (["a.tsv", "--scorer", "length"], "new", "--keep 80"),
        (["wide.tsv", *BY_LENGTH], "new", "--columns skip en fr"),
        (["german.tsv", *BY_LENGTH], "new", "a header for other languages"),
        (["missing.tsv", *BY_LENGTH], "new", "is not a file"),
        (["a.tsv", "--like", "new"], "new", "not the folder of a finished filter"),
    ],
)
def test_refusals_change_nothing(run, write, tmp_path, arguments, output, message):
    for name, start in {"a.tsv": "", "b.tsv": "", "wide.tsv": "7\t"}.items():
        write(name, "".join(f"{start}{en}\t{fr}\n" for en, fr in PAIRS))
    write("german.tsv", "English\tGerman\nGo away.\tGeh weg.\n")
    run("a.tsv", *BY_LENGTH)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    with pytest.raises(SystemExit, match=message):
        run(*arguments, output=output)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before


@pytest.mark.parametrize("median, cut", [(0.05, 0.3), (0.2, 0.4), (0.5, 0.6)])
def test_the_cut_follows_the_median_within_its_bounds(median, cut):
    assert CutRule(2, 0.3, 0.6).cut(pl.Series([0.0, median, 1.0])) == cut
