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
