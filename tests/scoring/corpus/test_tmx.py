import pytest

from gradatim.scoring.errors import InputError


def tmx(*units, prologue=""):
    body = "\n".join(
        "<tu>"
        + "".join(f'<tuv xml:lang="{code}"><seg>{text}</seg></tuv>' for code, text in unit.items())
        + "</tu>"
        for unit in units
    )
    return f'<?xml version="1.0"?>{prologue}<tmx version="1.4"><header/><body>\n{body}</body></tmx>'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_inline_tags_regions_a_third_language_and_a_missing_side(prepare, write, encoding):
    content = tmx(
        {
            "de": "Drück hier.",
            "EN-US": 'Press <bpt i="1">&lt;b&gt;</bpt>here<ept i="1">&lt;/b&gt;</ept>.<ph>{1}</ph>',
            "fr_FR": "Appuyez <hi>ici</hi><!-- a note -->.",
        },
        {"en": "Alone."},
        {"fr": "Écrivez &amp;amp; ici.", "en": "Write &amp;amp; here."},
    )
    result = prepare({"file": write("a.tmx", content, encoding)})
    assert result.pairs == [
        ("Appuyez ici.", "Press here."),
        ("Écrivez &amp; ici.", "Write &amp; here."),
    ]
    assert result.reasons == [(3, "malformed")]


def test_the_region_asked_for_wins(prepare, write):
    file = write("a.tmx", tmx({"pt-PT": "O comboio.", "pt-BR": "O trem.", "en": "The train."}))
    assert prepare({"file": file}, languages=["pt-BR", "en"]).pairs == [("O trem.", "The train.")]
    assert prepare({"file": file}, languages=["pt-PT", "pt-BR"]).pairs == [
        ("O comboio.", "O trem.")
    ]


def test_no_external_entity_is_resolved(prepare, write):
    prologue = f'<!DOCTYPE tmx [<!ENTITY x SYSTEM "file://{write("private.txt", "PRIVATE")}">]>'
    content = tmx({"fr": "Un &x;", "en": "One"}, {"fr": "Deux", "en": "Two"}, prologue=prologue)
    result = prepare({"file": write("a.tmx", content)})
    assert result.pairs == [("Deux", "Two")]
    assert result.rejected.select("source", "reason").rows() == [("One", "malformed")]


def test_a_memory_in_other_languages_names_them(prepare, write):
    with pytest.raises(InputError, match=r"holds \['de', 'en'\]"):
        prepare({"file": write("a.tmx", tmx({"de": "Eins", "en": "One"}))})


@pytest.mark.parametrize(
    "written, read",
    [
        ('Good<ph type="lb"/>night', "Good night"),
        ("Good<ph>&lt;br /&gt;</ph>night", "Good night"),
        ("Good<ut>\\line </ut>night", "Good night"),
        ('Good,<ph x="1"/>night', "Good, night"),
        ("Good <bpt>&lt;b&gt;</bpt>n<ept>&lt;/b&gt;</ept>ight", "Good night"),
        ("Good <ut>&lt;b&gt;</ut>n<ut>&lt;/b&gt;</ut>ight", "Good night"),
        ("Good\x03 ni&#x1F;gh&#2;t", "Good night"),
        ("Good\x0bnight&#33;&#x21;", "Good night!!"),
    ],
)
def test_codes_and_illegal_characters(prepare, write, written, read):
    file = write("a.tmx", tmx({"fr": "Bonne nuit", "en": written}))
    assert prepare(file, clean=False).pairs == [("Bonne nuit", read)]


def test_an_invalid_byte_costs_only_its_unit(prepare, write):
    content = tmx({"fr": "Un thé glacé", "en": "Iced tea"}, {"fr": "De*ux", "en": "Two"})
    result = prepare(write("a.tmx", content.encode().replace(b"*", b"\xff")))
    assert (result.pairs, result.reasons) == (
        [("Un thé glacé", "Iced tea")],
        [(3, "invalid_bytes")],
    )


def test_a_declared_encoding_is_used_and_a_cut_file_stops(prepare, write):
    content = tmx({"fr": "Un œuf", "en": "An egg"}).replace("?>", ' encoding="ISO-8859-15"?>')
    assert prepare(write("a.tmx", content, "iso-8859-15")).pairs == [("Un œuf", "An egg")]
    with pytest.raises(InputError, match="not well-formed"):
        prepare(write("a.tmx", content[:-9], "iso-8859-15"))


def test_every_variant_is_a_pair(prepare, write):
    content = tmx({"fr": "Salut", "en": "Hello", "xx": "Hi"}).replace('"xx"', '"en"')
    file = write("a.tmx", content)
    assert prepare(file).pairs == [("Salut", "Hello"), ("Salut", "Hi")]
    assert prepare(file, languages=["en", "fr"]).pairs == [("Hello", "Salut"), ("Hi", "Salut")]
