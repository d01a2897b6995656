import json

import pytest

from gradatim.scoring.corpus.readers import text
from gradatim.scoring.errors import InputError

PAIRS = [
    ("Le café est déjà froid.", "The coffee is cold already."),
    ("Où as-tu rangé la clé ?", "Where did you put the key?"),
    ("Elle a répété « non » trois fois.", 'She said "no" three times.'),
]
RECORDS = [{"fr": french, "en": english} for french, english in PAIRS]


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def chats(template="{}"):
    return [
        {
            "messages": [
                {"role": "system", "content": "You are a translator."},
                {"role": "user", "content": template.format(french)},
                {"role": "assistant", "content": english},
            ]
        }
        for french, english in PAIRS
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "value",
    [
        RECORDS,
        [{"translation": record} for record in RECORDS],
        {"tags": ["a"], "data": RECORDS},
        chats(),
    ],
    ids=["flat", "nested", "wrapped", "chats"],
)
def test_arrays(prepare, write, value, indent, encoding):
    content = json.dumps(value, indent=indent, ensure_ascii=False)
    assert prepare(write("a.json", content, encoding)).pairs == PAIRS


def test_an_array_on_one_line_may_be_longer_than_a_line(prepare, write, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 1001)
    content = json.dumps(RECORDS * 6000, ensure_ascii=False)
    assert len(content) > text.LINE_LIMIT
    assert prepare(write("a.json", content), clean=False).pairs == PAIRS * 6000


@pytest.mark.parametrize(
    "content, message",
    [
        (json.dumps(RECORDS, indent=1)[:-30], "not valid JSON after 2 records"),
        (json.dumps([{"fr": "a" * 5_000_000, "en": "b"}]), "over the limit"),
    ],
    ids=["cut", "huge"],
)
def test_a_broken_array_stops(prepare, write, content, message):
    with pytest.raises(InputError, match=message):
        prepare(write("a.json", content))


@pytest.mark.parametrize(
    "template", ["{}", "Translate into English: {}", "Put this in English.\nFrench: {}\nEnglish:"]
)
def test_chats_lose_their_instruction(prepare, write, template):
    longer = {"messages": chats(template)[0]["messages"] * 2}
    result = prepare(write("a.jsonl", lines([*chats(template), longer])))
    assert (result.pairs, result.reasons) == (PAIRS, [(4, "malformed")])


def test_chats_with_varied_instructions_stop(prepare, write):
    mixed = chats("Translate: {}") + chats("What is the translation of {}")
    with pytest.raises(InputError, match="hold instructions"):
        prepare(write("a.jsonl", lines(mixed)))


def test_the_advice_on_columns_leads_to_the_right_ones(prepare, write):
    file = write("a.jsonl", lines({"task": "Traduis.", "in": a, "out": b} for a, b in PAIRS))
    for columns in (None, ["fr", "en"]):
        with pytest.raises(InputError, match=r"`columns: \{fr: NAME, en: NAME\}`"):
            prepare({"file": file, "columns": columns})
    for columns in ({"en": "out", "fr": "in"}, ["skip", "fr", "en"]):
        assert prepare({"file": file, "columns": columns}).pairs == PAIRS
    with pytest.raises(InputError, match="Did you mean 'out'"):
        prepare({"file": file, "columns": {"fr": "in", "en": "outt"}})


@pytest.mark.parametrize("provenance", ["the parish archive", "https://example.org/{}"])
def test_a_source_field_that_holds_provenance_stops(prepare, write, provenance):
    records = (
        {"source": provenance.format(number), "text": french, "target": english}
        for number, (french, english) in enumerate(PAIRS)
    )
    file = write("a.jsonl", lines(records))
    with pytest.raises(InputError, match="the column `source` holds labels"):
        prepare(file)
    assert prepare({"file": file, "columns": {"fr": "text", "en": "target"}}).pairs == PAIRS


@pytest.mark.parametrize("dump", [lines, json.dumps, lambda some: json.dumps(some, indent=1)])
def test_records_for_each_language(prepare, write, dump):
    french, english = (
        [{"id": number, "topic": "home", "text": text} for number, text in enumerate(side)]
        for side in zip(*PAIRS, strict=True)
    )
    entry = {"fr": write("fr.json", dump(french)), "en": write("en.json", dump(english))}
    assert prepare(entry).pairs == PAIRS
    write("en.json", dump(english[::-1]))
    with pytest.raises(InputError, match="the record with the id 0"):
        prepare(entry)
    write("en.json", dump(RECORDS))
    with pytest.raises(InputError, match="holds JSON records"):
        prepare(entry)
