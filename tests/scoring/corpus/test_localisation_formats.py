import pytest

from gradatim.scoring.corpus.readers import text
from gradatim.scoring.errors import InputError

XLIFF_1 = """<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">
<file source-language="en-GB" target-language="fr-FR"><body><group>
<trans-unit><source>Save <g id="1">all</g><x ctype="lb"/>files</source>
<target>Enregistrer <g id="1">tous</g><x ctype="lb"/>les fichiers</target>
<alt-trans><target>Sauver tout</target></alt-trans></trans-unit>
<trans-unit><source>Yes. No.</source>
<seg-source><mrk mtype="seg" mid="1">Yes.</mrk> <mrk mtype="seg" mid="2">No.</mrk></seg-source>
<target><mrk mtype="seg" mid="1">Oui.</mrk> <mrk mtype="seg" mid="2">Non.</mrk></target></trans-unit>
<trans-unit><source>Print</source></trans-unit>
<trans-unit><source>Quit</source><target state="needs-translation">Quit</target></trans-unit>
</group></body></file></xliff>"""
XLIFF_2 = """<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en" trgLang="fr">
<file><unit><segment><source>Save <pc id="1">all</pc> files</source>
<target>Enregistrer <pc id="1">tous</pc> les fichiers</target></segment></unit>
<unit><segment><source>Yes.</source><target>Oui.</target></segment><ignorable><source> </source></ignorable>
<segment><source>No.</source><target>Non.</target></segment></unit></file></xliff>"""
PO = r"""#, fuzzy
msgid ""
msgstr ""
"Language: fr_FR\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\n"

msgid ""
"Save \"all\"\n"
"files"
msgstr "Enregistrer « tous » "
"les fichiers"

msgid "One day"
msgid_plural "Many days"
msgstr[0] "Un jour"
msgstr[1] "Des jours"

#, fuzzy
msgid "Quit"
msgstr "Ouvrir"

msgid "Print"
msgstr ""

msgid "Yes."
msgstr "Oui."
msgid "Yes."
msgstr "Si."

#~ msgid "Old"
#~ msgstr "Vieux"
"""


@pytest.mark.parametrize(
    "content, reasons", [(XLIFF_1, [(9, "malformed"), (10, "unconfirmed")]), (XLIFF_2, [])]
)
def test_xliff(prepare, write, content, reasons):
    result = prepare(write("a.xlf", content))
    assert result.pairs == [
        ("Enregistrer tous les fichiers", "Save all files"),
        ("Oui.", "Yes."),
        ("Non.", "No."),
    ]
    assert result.reasons == reasons
    with pytest.raises(InputError, match="no unit in both de and en"):
        prepare(write("a.xlf", content), languages=["de", "en"])


@pytest.mark.parametrize("block_bytes", [40, 1 << 20])
def test_po(prepare, write, monkeypatch, block_bytes):
    monkeypatch.setattr(text, "BLOCK_BYTES", block_bytes)
    result = prepare(write("a.po", PO))
    assert result.train.select("line", "source", "target").rows() == [
        (7, "Enregistrer « tous » les fichiers", 'Save "all" files'),
        (13, "Un jour", "One day"),
        (13, "Des jours", "Many days"),
        (25, "Oui.", "Yes."),
        (27, "Si.", "Yes."),
    ]
    assert result.reasons == [(19, "unconfirmed"), (22, "empty")]


def test_po_in_another_language_or_with_a_stray_line_stops(prepare, write):
    with pytest.raises(InputError, match="a translation into fr_FR"):
        prepare(write("a.po", PO), languages=["de", "en"])
    with pytest.raises(InputError, match="line 12, is not part of a PO message"):
        prepare(write("a.po", PO.replace('\nmsgid "One', 'oops\nmsgid "One')))
    with pytest.raises(InputError, match="line 26, is not part of a PO message"):
        prepare(write("a.po", PO.replace('"Oui."', '"Oui.')))


def test_po_that_names_no_language_needs_columns_unless_one_is_english(prepare, write):
    file = write("a.po", 'msgid "Ja."\nmsgstr "Oui."\n')
    with pytest.raises(InputError, match="`columns"):
        prepare(file, languages=["fr", "de"])
    entry = {"file": file, "columns": ["de", "fr"]}
    assert prepare(entry, languages=["fr", "de"]).pairs == [("Oui.", "Ja.")]


def cues(*texts, start=1, mark=","):
    return "".join(
        f"{n}\n00:00:{2 * n:02}{mark}000 --> 00:00:{2 * n + 1:02}{mark}000\n{text}\n\n"
        for n, text in enumerate(texts, start)
    )


def test_subtitles_give_a_pair_for_each_cue(prepare, write):
    french = write("a.fr.srt", cues("<i>Viens</i>\navec moi.", "Pourquoi ?"))
    english = write("a.en.vtt", "WEBVTT\n\n" + cues("Come with me.", "Why?", mark="."))
    assert prepare({"fr": french, "en": english}).pairs == [
        ("Viens avec moi.", "Come with me."),
        ("Pourquoi ?", "Why?"),
    ]
    for other in (cues("Come.", "With me.", "Why?"), cues("Why?", "Because.", start=2)):
        with pytest.raises(InputError, match="subtitles that do not match"):
            prepare({"fr": french, "en": write("b.srt", other)})
