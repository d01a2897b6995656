"""Tables as CSV, and as LaTeX that a real pdfLaTeX compiles."""

import re

import pytest

from gradatim.workflow.report.tables.latex import latex
from gradatim.workflow.report.tables.table import COUNT, SIGNED, Column, Table, number, sides

SIGNS = r"\input{x} 5% #1 $a & {b} <c> [d] * e--f"


def test_csv_has_plain_numbers_and_no_formulas():
    columns = [Column("=Name"), number("Pairs", COUNT), number("Gain", SIGNED)]
    rows = [['a, "b"', 1234, -0.5], [" @SUM(1)", None, 2]]
    assert Table(columns, rows).csv().splitlines() == [
        "\ufeff'=Name,Pairs,Gain",
        '"a, ""b""",1234,-0.50',
        "' @SUM(1),,2.00",
    ]


def test_any_text_is_printed_as_it_is(typeset):
    every_letter = "".join(
        map(chr, [*range(1, 0x250), *range(0x1E00, 0x1F00), *range(0x2000, 0x2030)])
    )
    texts = [SIGNS, "cœur Straße", "the 猫 sleeps", *re.findall("(?s).{1,100}", every_letter)]
    printed = typeset(latex(Table([Column("Text", "text")], [[text] for text in texts])))
    assert all(each in printed for each in (SIGNS, "cœur Straße", "the [?] sleeps"))


@pytest.mark.parametrize(
    "preamble",
    [
        r"\documentclass{article}",
        r"\documentclass[11pt]{article}",
        r"\documentclass[12pt]{article}",
    ],
)
def test_tables_of_any_size_fit_the_page(typeset, preamble):
    names = [Column(title) for title in ("Corpus", "Variant", "Scorer", "Pacing", "Against")]
    wide = Table(
        [*names, *(number(f"Measure {at}", COUNT) for at in range(14))],
        [
            [*["a-long-name-of-the-user"] * 5, *range(row, row + 1400, 100)]
            for row in range(1000, 1040)
        ],
        bold=[3],
    )
    sentences = [
        "WWWWWWWWWWWW " * 46,
        "https://example.org/" + "x0" * 290,
        "the small cat sleeps " * 28,
    ]
    long = Table(
        [Column("Reason"), *sides(["fr", "en"]), Column("File"), number("Line", COUNT)],
        [
            ["wrong_language", text, text, "a/folder/of/crawls.tsv", 45_000_000]
            for text in sentences
        ],
    )
    full = [
        Table(
            [Column("Arm"), *[number("BLEU", SIGNED)] * count],
            [["curriculum", *[-10] * count]],
            [0],
        )
        for count in range(5, 10)
    ]
    printed = typeset(*map(latex, [wide, long, *full]), preamble=preamble)
    assert all(f"{cell:,}" in printed for row in wide.rows for cell in row[5:])
