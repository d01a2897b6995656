import csv
import gzip
import io
import json
from pathlib import Path

import openpyxl
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gradatim.scoring.errors import InputError

PAIRS = [
    ("Oui, merci.", "Yes, thanks."),
    ('Il a dit "été" ; voilà.', 'He said "summer"; that is all.'),
    ("Où est la clé ?", "Where is the key?"),
]
TRAPS = ["null", "NA", "None", "nan", "007", "1e5", "# un", "=SUM(A1)"]


def as_csv(rows, **dialect):
    stream = io.StringIO()
    csv.writer(stream, **dialect).writerows(rows)
    return stream.getvalue()


def as_xlsx(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cell in (
            cell for row in sheet.iter_rows() for cell in row if isinstance(cell.value, str)
        ):
            cell.data_type = "s"
    stream = io.BytesIO()
    book.save(stream)
    return stream.getvalue()


def as_parquet(records):
    stream = io.BytesIO()
    pl.DataFrame(records).write_parquet(stream)
    return stream.getvalue()


def records(pairs):
    return [{"en": english, "fr": french} for french, english in pairs]


WRITERS = {
    "a.csv": lambda pairs: as_csv([("fr", "en"), *pairs]),
    "A.CSV.gz": lambda pairs: gzip.compress(
        as_csv([("fr", "en"), *pairs], delimiter=";").encode("cp1252")
    ),
    "unicode.txt": lambda pairs: as_csv([("fr", "en"), *pairs], delimiter="\t").encode("utf-16"),
    "raw.tsv": lambda pairs: "fr\ten\n" + "".join(f"{a}\t{b}\n" for a, b in pairs),
    "a.xlsx": lambda pairs: as_xlsx(notes=[["Read me"]], pairs=[("fr", "en"), *pairs]),
    "flat.jsonl": lambda pairs: "\n".join(map(json.dumps, records(pairs))),
    "nested.jsonl": lambda pairs: "\n".join(
        json.dumps({"id": 1, "translation": r}) for r in records(pairs)
    ),
    "flat.parquet": lambda pairs: as_parquet(records(pairs)),
    "nested.parquet": lambda pairs: as_parquet(
        [{"id": 1, "translation": r} for r in records(pairs)]
    ),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_pairs(prepare, write, name):
    pairs = PAIRS + [(trap, trap) for trap in TRAPS]
    result = prepare({"file": write(name, WRITERS[name](pairs))})
    assert (result.pairs, result.reasons) == (pairs, [])


@pytest.mark.parametrize(
    "header",
    [
        ("FR", "EN"),
        ("French", "english"),
        ("Français", "Anglais"),
        ("fra", "eng"),
        (" fr-FR ", "en_US"),
        ("French (Canada)", "English words/sentences"),
        ("text_fr", "text_en"),
        ("Source", "Target"),
    ],
)
def test_headers(prepare, write, header):
    rows = [("id", *reversed(header)), *((n, en, fr) for n, (fr, en) in enumerate(PAIRS))]
    assert prepare({"file": write("a.csv", as_csv(rows))}).pairs == PAIRS


@pytest.mark.parametrize("separator", [",", ";", "\t", "|", "xlsx"])
def test_titles_empty_rows_and_spare_columns(prepare, write, separator):
    rows = [
        ["French phrases, part 1"],
        [],
        ["", "fr", "en", ""],
        ["", *PAIRS[0], ""],
        ["", "", ""],
        [],
    ]
    rows += [["", *pair] for pair in PAIRS[1:]]
    file = (
        write("a.xlsx", as_xlsx(s=rows))
        if separator == "xlsx"
        else write("a.csv", as_csv(rows, delimiter=separator))
    )
    result = prepare({"file": file})
    assert (result.pairs, result.read, result.train["line"].to_list()) == (PAIRS, 3, [4, 7, 8])


@pytest.mark.parametrize("separator", ",;\t")
def test_no_header_needs_columns(prepare, write, separator):
    file = write("a.csv", as_csv([pair[::-1] for pair in PAIRS], delimiter=separator))
    assert prepare({"file": file, "columns": ["en", "fr"]}).pairs == PAIRS
    with pytest.raises(InputError, match="`columns: "):
        prepare({"file": file})


def test_a_sentence_that_names_a_language_is_no_header(prepare, write):
    pairs = [("Français, vous dites ?", "English, you say?"), ("French is hard", "English is easy")]
    assert (
        prepare({"file": write("a.csv", as_csv(pairs)), "columns": ["fr", "en"]}, clean=False).pairs
        == pairs
    )


def test_columns_beside_a_header(prepare, write):
    file = write("a.csv", as_csv([("fr", "en"), *PAIRS]))
    assert prepare({"file": file, "columns": ["fr", "en"]}).pairs == PAIRS
    with pytest.raises(InputError, match="contradicts the header"):
        prepare({"file": file, "columns": ["en", "fr"]})
    generic = write("c.csv", as_csv([("Phrase", "Translation"), *PAIRS]))
    assert prepare({"file": generic, "columns": ["fr", "en"]}).pairs == PAIRS
    other = write("b.csv", as_csv([("Left", "Right"), *PAIRS]))
    assert prepare({"file": other, "columns": ["fr", "en"], "header": True}).pairs == PAIRS


def test_unlisted_columns_stop_but_ankis_credit_does_not(prepare, write):
    anki = write("a.txt", "".join(f"{en}\t{fr}\tCC-BY 2.0 (France) #1\n" for fr, en in PAIRS))
    assert prepare({"file": anki, "columns": ["en", "fr"]}).pairs == PAIRS
    numbered = write("b.csv", as_csv([(n, *pair) for n, pair in enumerate(PAIRS)]))
    assert prepare({"file": numbered, "columns": ["skip", "fr", "en"]}).pairs == PAIRS
    with pytest.raises(InputError, match="has 3 columns but `columns` lists 2"):
        prepare({"file": numbered, "columns": ["fr", "en"]})


def test_an_ambiguous_separator_stops(prepare, write):
    entry = {"file": write("a.csv", "Oui, merci;Yes\nNon, merci;No\n"), "columns": ["fr", "en"]}
    with pytest.raises(InputError, match="`separator`"):
        prepare(entry)
    assert prepare({**entry, "separator": ";"}).pairs == [
        ("Oui, merci", "Yes"),
        ("Non, merci", "No"),
    ]


@pytest.mark.parametrize("separator", ",\t")
def test_a_row_of_another_width_is_rejected_with_its_line(prepare, write, separator):
    rows = "fr,en\nUn,One\nDeux\nTrois,quatre,Three\nCinq,Five\n".replace(",", separator)
    result = prepare({"file": write("a.csv", rows)})
    assert result.pairs == [("Un", "One"), ("Cinq", "Five")]
    assert result.reasons == [(3, "malformed"), (4, "malformed")]
    assert result.rejected["source"][1] == "Trois | quatre | Three"


@pytest.mark.parametrize("separator", ",\t")
def test_a_quoted_newline_stays_in_its_sentence(prepare, write, separator):
    rows = [("fr", "en"), ("Un\r\ndeux", "One\ntwo"), ("Trois", "Three")]
    result = prepare({"file": write("a.csv", as_csv(rows, delimiter=separator))})
    assert result.train.select("line", "source", "target").rows() == [
        (2, "Un deux", "One two"),
        (5, "Trois", "Three"),
    ]


@pytest.mark.parametrize(
    "pairs",
    [
        [('"Viens ici', '"Come here'), ("Non.", "No."), ('Alors pars."', 'Then go."')],
        [('"Oui", dit-il.', '"Yes," he said.'), ("Non.", "No.")],
        [('"Viens."', '"Come."'), ("Non.", "No.")],
        [("Viens.", '"Come'), ('Pars."', "Go."), ("Non, merci.", "No, thanks.")],
    ],
)
def test_quotes_in_a_raw_tsv_are_text(prepare, write, pairs):
    assert prepare({"file": write("a.tsv", WRITERS["raw.tsv"](pairs))}).pairs == pairs


def test_a_tab_in_a_spreadsheets_cell(prepare, write):
    content = as_csv([("fr", "en"), ("Un\tchat", "A cat"), PAIRS[1]], delimiter="\t")
    assert prepare({"file": write("a.tsv", content)}).pairs == [("Un chat", "A cat"), PAIRS[1]]


def test_a_json_array_with_a_record_a_line_and_a_first_record_that_lacks_a_side(prepare, write):
    lines = ",\n".join(map(json.dumps, [{"en": "Alone."}, *records(PAIRS)]))
    result = prepare({"file": write("a.json", f"[\n{lines}\n]\n")})
    assert (result.pairs, result.reasons) == (PAIRS, [(2, "malformed")])


def test_many_broken_rows_are_reported(prepare, write):
    file = write("a.csv", "fr,en\nUn,One\n" + "Oui, merci,Thanks\n" * 11)
    assert prepare({"file": file}).warnings == [f"{file}: 11 rows are not pairs, from line 3 on."]


def test_a_tsv_with_every_field_quoted(prepare, write):
    content = as_csv([("fr", "en"), PAIRS[2]], delimiter="\t", quoting=csv.QUOTE_ALL)
    assert prepare({"file": write("a.tsv", content)}).pairs == [PAIRS[2]]


def test_an_unclosed_quote_in_a_csv_stops_at_its_line(prepare, write):
    with pytest.raises(InputError, match="line 3: a field opens a quote"):
        prepare({"file": write("a.csv", 'fr,en\nUn,One\n"Deux,Two\nTrois,Three\n')})


def test_xlsx_numbers_read_as_shown_and_two_sheets_need_a_choice(prepare, write):
    rows = [("fr", "en"), (12, "twelve"), (1.5, "one and a half")]
    file = write("a.xlsx", as_xlsx(one=rows, two=[("fr", "en"), *PAIRS]))
    with pytest.raises(InputError, match="`sheet`"):
        prepare({"file": file})
    assert prepare({"file": file, "sheet": "one"}).pairs == [
        ("12", "twelve"),
        ("1.5", "one and a half"),
    ]


def test_broken_json_lines_are_rejected(prepare, write):
    lines = [
        '{"fr": "Un", "en": "One"}',
        '{"fr": "Deux", "en"',
        '{"fr": "Trois"}',
        "",
        '{"fr": null, "en": "x"}',
    ]
    lines += [
        '{"fr": ["a"], "en": "x"}',
        '{"fr": "\\ud83d", "en": "x"}',
        '{"en": 1e5, "fr": "cent mille"}',
    ]
    result = prepare({"file": write("a.jsonl", "\n".join(lines))})
    assert result.pairs == [("Un", "One"), ("cent mille", "1e5")]
    assert result.reasons == [
        (2, "malformed"),
        (3, "malformed"),
        (5, "empty"),
        (6, "malformed"),
        (7, "invalid_bytes"),
    ]


@pytest.mark.parametrize(
    "name", ["a.csv", "a.xlsx", "a.jsonl", "a.parquet", "a.tmx", "a.zip", "a.tgz", "a.docx"]
)
@pytest.mark.parametrize("content", [b"", b"\x00\x01\x02\xff" * 50, b"Just a line.\n"])
def test_a_file_that_is_not_what_its_name_says_gets_a_message(prepare, write, name, content):
    with pytest.raises(InputError, match=name):
        prepare({"file": write(name, content)})


def test_format_overrides_the_name(prepare, write):
    assert (
        prepare({"file": write("pairs.dat", WRITERS["a.csv"](PAIRS)), "format": "csv"}).pairs
        == PAIRS
    )


def test_a_given_test_set_with_a_broken_row_stops(prepare, aligned, write):
    with pytest.raises(InputError, match="line 3, is not a pair"):
        prepare(aligned(PAIRS), test={"file": write("t.csv", "fr,en\nUn,One\nDeux\n")})


cells = st.text("ab é\",;|'", min_size=1, max_size=8).filter(lambda cell: cell == cell.strip())


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(cells, cells), min_size=1, max_size=8), st.sampled_from(",;\t|"))
def test_what_the_csv_module_writes_reads_back(prepare, write, pairs, separator):
    file = write("a.csv", as_csv([("fr", "en"), *pairs], delimiter=separator))
    assert prepare({"file": file}, clean=False).pairs == pairs, Path(file).read_text()


@pytest.mark.parametrize("separator", ",\t")
def test_a_header_repeated_by_joining_files_is_no_pair(prepare, write, separator):
    text = "French,English\nOui.,Yes.\n\ufeffFrench,English\nFrench,Française\n"
    result = prepare(write("a.csv", text.replace(",", separator)), clean=False)
    assert result.train.select("line", "target").rows() == [(2, "Yes."), (4, "Française")]


@pytest.mark.parametrize("header", [[], [("fr", "en", "note")], [("fr", "en", "")]])
def test_a_sparse_column_costs_no_row(prepare, write, header):
    rows = [(*PAIRS[0], ""), (*PAIRS[1], "checked"), (*PAIRS[2], "")]
    content = as_csv([*header, *rows]) + "Non, merci,No thanks,\n"
    result = prepare({"file": write("a.csv", content), "columns": ["fr", "en", "skip"]})
    assert (result.pairs, result.rejected["reason"].to_list()) == (PAIRS, ["malformed"])


@pytest.mark.parametrize("header", ["", "fr\ten\tnote\n"])
def test_rows_may_leave_out_a_sparse_last_column(prepare, write, header):
    file = write("a.tsv", header + "Un\tOne\nDeux\tTwo\tchecked\nTrois\tThree\n")
    assert prepare({"file": file, "columns": ["fr", "en", "skip"]}).reasons == []


def test_columns_by_name(prepare, write):
    rows = [["A title"], ("right", "n", "left"), *((en, 1, fr) for fr, en in PAIRS)]
    entry = {"file": write("a.csv", as_csv(rows)), "columns": {"fr": "left", "en": "right"}}
    assert prepare(entry).pairs == PAIRS


@pytest.mark.parametrize("settings", [{}, {"separator": " ||| "}])
def test_triple_pipes(prepare, write, settings):
    pairs = [('"Viens, dit-il', '"Come, he said'), *PAIRS, ("a | b", "c | d")]
    file = write("a.txt", "".join(f"{a} ||| {b}\n" for a, b in pairs) + "Seul\n")
    result = prepare({"file": file, "columns": ["fr", "en"], **settings})
    assert (result.pairs, result.reasons) == (pairs, [(6, "malformed")])


@pytest.mark.parametrize("name", WRITERS)
def test_entities_in_a_table_are_unescaped(prepare, write, name):
    file = write(name, WRITERS[name]([("L&#39;été &amp; toi", "Summer &amp; you")]))
    assert prepare(file).pairs == [("L'été & toi", "Summer & you")]


def test_mac_roman(prepare, write):
    assert prepare(write("a.csv", as_csv([("fr", "en"), *PAIRS]), "mac_roman")).pairs == PAIRS
