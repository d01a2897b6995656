import gzip

import pytest

from gradatim.scoring.corpus.fetch import archives
from gradatim.scoring.errors import InputError

SIDES = {"set/a.fr": "Un chat.\nUn chien.\n", "set/a.en": "A cat.\nA dog.\n"}
PAIRS = [("Un chat.", "A cat."), ("Un chien.", "A dog.")]


@pytest.mark.parametrize("name", ["a.zip", "a.tar", "a.tgz", "a.tar.bz2", "a.tar.xz", "a.tar.zst"])
def test_members_are_found_by_language_or_by_name(prepare, archive, name):
    file = archive(name, {**SIDES, "README": "Hello", "set/a.xml": "<x/>", "__MACOSX/._a.fr": "x"})
    assert prepare({"file": file}).pairs == PAIRS
    assert prepare({"fr": file, "en": file}).pairs == PAIRS
    result = prepare({"archive": file, "fr": "set/a.fr", "en": "./set/a.en"})
    assert (result.pairs, result.train["origin"][0]) == (PAIRS, f"{file}:set/a.fr")


def test_a_lone_table_is_found_even_when_packed_twice(prepare, archive):
    table = gzip.compress(b"fr,en\nUn chat.,A cat.\n")
    assert (
        prepare({"file": archive("a.zip", {"_about.txt": "x", "t.csv.gz": table})}).pairs
        == PAIRS[:1]
    )


def test_an_unclear_or_missing_member_stops(prepare, archive):
    file = archive("a.zip", {"one.csv": "fr,en\n", "two.csv": "fr,en\n"})
    with pytest.raises(InputError, match="cannot tell which"):
        prepare({"file": file})
    with pytest.raises(InputError, match=r"Did you mean 'two\.csv'"):
        prepare({"archive": file, "file": "too.csv"})


@pytest.mark.parametrize("name", ["a.zip", "a.tgz"])
def test_a_member_that_points_outside_is_refused(prepare, archive, name):
    with pytest.raises(InputError, match="points outside"):
        prepare({"file": archive(name, {**SIDES, "../b.txt": "x"})})


def test_unpacked_size_past_the_limit_is_refused(prepare, archive, write, monkeypatch):
    monkeypatch.setattr(archives, "UNPACKED_ALLOWANCE", 1000)
    rows = b"fr,en\n" + b"a,b\n" * 500_000
    for file in (write("a.csv.gz", gzip.compress(rows)), archive("a.zip", {"a.csv": rows})):
        with pytest.raises(InputError, match="unpacks to more than"):
            prepare({"file": file})
