import bz2
import gzip
import lzma
from compression import zstd

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gradatim.scoring.corpus.readers import text
from gradatim.scoring.errors import InputError

FRENCH = "Le café est déjà froid.\nOù est la clé ?\nElle a répété « non ».\n"
ENGLISH = "The coffee is cold already.\nWhere’s the key?\nShe said “no” again.\n"
PAIRS = list(zip(FRENCH.splitlines(), ENGLISH.splitlines(), strict=True))


@pytest.mark.parametrize(
    "saved",
    [
        lambda s: s.replace("\n", "\r\n").encode(),
        lambda s: s.replace("\n", "\r").encode(),
        lambda s: s.encode("utf-8-sig"),
        lambda s: s.replace("\n", "\n\ufeff").encode(),
        lambda s: s.rstrip().encode(),
        lambda s: (s + "\n \n\n").encode(),
        lambda s: s.encode("utf-16"),
        lambda s: s.encode("utf-16-be"),
        lambda s: s.encode("cp1252"),
    ],
    ids=[
        "crlf",
        "cr",
        "bom",
        "inner-bom",
        "no-final-newline",
        "blank-tail",
        "utf16",
        "utf16be",
        "cp1252",
    ],
)
@pytest.mark.parametrize("changed", ["fr", "en"])
def test_a_file_as_saved_reads_like_the_clean_one(prepare, write, saved, changed):
    files = {"fr": FRENCH, "en": ENGLISH}
    files[changed] = saved(files[changed])
    result = prepare(
        {code: write(f"a.{code}", content) for code, content in files.items()}, clean=False
    )
    assert (result.pairs, result.read) == (PAIRS, 3)


@pytest.mark.parametrize("character", "\r\x85\u2028\u2029\x0b\x0c\t")
def test_a_break_inside_a_sentence_becomes_a_space(prepare, aligned, character):
    entry = aligned([(f"Un{character}chat.", "A cat."), ("Un chien.", "A dog.")])
    assert prepare(entry, clean=False).pairs == [("Un chat.", "A cat."), ("Un chien.", "A dog.")]


def test_unequal_line_counts_name_both_files_and_counts(prepare, write):
    entry = {"fr": write("a.fr", FRENCH), "en": write("a.en", ENGLISH + "One.\n\nTwo.\n\n")}
    with pytest.raises(InputError, match=r"a\.fr has 3 lines but .*a\.en has 6"):
        prepare(entry)


@pytest.mark.parametrize("line", [1, 2, 4])
def test_a_line_empty_on_one_side_costs_only_its_pair(prepare, aligned, line):
    pairs = [*PAIRS[: line - 1], ("Seul.", ""), *PAIRS[line - 1 :]]
    result = prepare(aligned(pairs))
    assert (result.pairs, result.reasons) == (PAIRS, [(line, "empty")])


@pytest.mark.parametrize("french", [FRENCH, "Il pleut.\nIl neige.\nIl vente.\n"])
def test_an_invalid_byte_costs_only_its_pair(prepare, write, french):
    lines = french.encode().split(b"\n")
    lines[1] = b"\xff" + lines[1]
    result = prepare({"fr": write("a.fr", b"\n".join(lines)), "en": write("a.en", ENGLISH)})
    assert result.reasons == [(2, "invalid_bytes")]
    assert result.train["source"].to_list() == french.splitlines()[::2]


def test_a_nul_does_not_change_the_encoding(prepare, write):
    entry = {"fr": write("a.fr", FRENCH.replace("?", "?\0")), "en": write("a.en", ENGLISH)}
    assert prepare(entry).pairs == PAIRS


def test_utf8_after_a_long_ascii_start(prepare, aligned, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 64)
    pairs = [(f"Il a {number} ans.", f"He is {number}.") for number in range(9)] + PAIRS
    assert prepare(aligned(pairs)).pairs == pairs


def test_a_replacement_character_in_the_text_is_readable(prepare, aligned):
    assert prepare(aligned([("Caf\ufffd noir.", "Black coffee.")]), clean=False).reasons == []


def test_encoding_overrides_detection_and_a_wrong_one_stops(prepare, write):
    entry = {
        "fr": write("a.fr", FRENCH * 9, "mac_roman"),
        "en": write("a.en", ENGLISH * 9, "mac_roman"),
    }
    assert prepare({**entry, "encoding": "mac_roman"}).pairs == PAIRS
    with pytest.raises(InputError, match="`encoding`"):
        prepare({**entry, "encoding": "utf-8"})


def test_the_code_page_of_the_language_is_considered(prepare, write):
    russian = "Кофе уже остыл.\nГде лежит ключ?\nОна снова сказала «нет».\n"
    entry = {"ru": write("a.ru", russian, "cp1251"), "en": write("a.en", ENGLISH)}
    assert prepare(entry, languages=["ru", "en"]).train["source"].to_list() == russian.splitlines()


@pytest.mark.parametrize(
    "ending, packer", [("gz", gzip), ("bz2", bz2), ("xz", lzma), ("zst", zstd)]
)
def test_compressed_files(prepare, write, ending, packer):
    packed = packer.compress(FRENCH.encode())
    assert (
        prepare({"fr": write(f"a.fr.{ending}", packed), "en": write("a.en", ENGLISH)}).pairs
        == PAIRS
    )
    with pytest.raises(InputError, match=rf"cut\.{ending} cannot be read"):
        prepare({"fr": write(f"cut.{ending}", packed[:-9]), "en": write("a.en", ENGLISH)})


def test_only_complete_entities_are_unescaped_and_only_once(prepare, aligned):
    written = "l&apos; &#91;x&#93; &amp;lt; R &amp; amp ; D & a?b&copy=1 &copyright; &#xE9;"
    entry = aligned([(written, "x")])
    assert prepare(entry, clean=False).pairs[0][0] == "l' [x] &lt; R & D & a?b&copy=1 &copyright; é"
    assert prepare({**entry, "unescape": False}, clean=False).pairs[0][0] == written


def test_a_line_past_the_limit_is_refused(prepare, aligned):
    with pytest.raises(InputError, match="line 2, is over the limit of 1,000,000"):
        prepare(aligned([PAIRS[0], ("x" * 1_000_001, "y"), PAIRS[1]]))


def test_empty_files_stop(prepare, aligned):
    with pytest.raises(InputError, match="empty, 0 pairs read"):
        prepare(aligned([]))


def test_one_file_for_both_languages_stops(prepare, write):
    with pytest.raises(InputError, match="named for both languages"):
        prepare(dict.fromkeys(["fr", "en"], write("a.txt", FRENCH)))


def talks(*sentences_by_talk, indent=""):
    lines = []
    for number, sentences in enumerate(sentences_by_talk):
        lines += [
            f'<doc docid="{number}">',
            f"<talkid>{number}</talkid>",
            "<title>T</title>",
            *sentences,
        ]
        lines += ['<reviewer href="x">R</reviewer>', "</doc>"]
    return "".join(f"{indent}{line}\n" for line in lines)


def test_train_tags_lose_their_metadata(prepare, write):
    french, english = FRENCH.splitlines(), ENGLISH.splitlines()
    entry = {
        "fr": write("train.tags.fr", talks(french[:2], french[2:], indent=" ")),
        "en": write("train.tags.en", talks(english[:2], english[2:])),
    }
    result = prepare(entry)
    assert (result.pairs, result.train["line"].to_list()) == (PAIRS, [4, 5, 11])
    write("train.tags.en", talks(english[:1], english[1:]))
    with pytest.raises(InputError, match="out of step"):
        prepare(entry)


def sgml(**documents):
    body = "".join(
        f'<doc docid="{name}">\n'
        + "".join(f'<seg id="{n}"> {s} </seg>\n' for n, s in segments.items())
        for name, segments in documents.items()
    )
    return f'<srcset setid="t">\n{body}</srcset>\n'


def test_sgml_keeps_bare_ampersands_and_pairs_by_document(prepare, write):
    entry = {
        "fr": write("a.sgm", sgml(a={1: "Sel & poivre", 2: "R&amp;D\nici"}, b={1: "1 < 2"})),
        "en": write("b.sgm", sgml(b={1: "1 &lt; 2"}, a={1: "Salt & pepper", 2: "R&D here"})),
    }
    expected = [("Sel & poivre", "Salt & pepper"), ("R&D ici", "R&D here"), ("1 < 2", "1 < 2")]
    assert prepare(entry).pairs == expected


@pytest.mark.parametrize(
    "english, message",
    [
        (sgml(a={1: "One"}), "2 segments but .* has 1"),
        (sgml(a={1: "One", 3: "Three"}), "out of step"),
        (sgml(a={1: "One", 2: "Two"}).replace("</seg>", "", 1), "never closed"),
    ],
)
def test_segments_that_do_not_match_stop(prepare, write, english, message):
    with pytest.raises(InputError, match=message):
        prepare({"fr": write("a.sgm", sgml(a={1: "Un", 2: "Deux"})), "en": write("b.sgm", english)})


def test_segments_pair_with_plain_lines(prepare, write):
    entry = {"fr": write("a.sgm", sgml(a={1: "Un", 2: "Deux"})), "en": write("b.txt", "One\nTwo\n")}
    assert prepare(entry).pairs == [("Un", "One"), ("Deux", "Two")]


sentences = st.text("ab é\"',#\\😀", max_size=12)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.tuples(sentences, sentences), max_size=12),
    st.integers(14, 40),
    st.sampled_from(["\n", "\r\n"]),
)
def test_pairs_survive_any_block_size(prepare, write, monkeypatch, pairs, block, ending):
    monkeypatch.setattr(text, "BLOCK_BYTES", block)
    pairs = [("x^a", "b"), *pairs, ("c", "d")]
    entry = {
        code: write(f"a.{code}", "".join(pair[side] + ending for pair in pairs))
        for side, code in enumerate(["fr", "en"])
    }
    result = prepare({**entry, "encoding": "utf-8"}, clean=False)
    assert result.pairs == pairs
    assert result.train["line"].to_list() == list(range(1, len(pairs) + 1))


@pytest.mark.parametrize(
    "pieces",
    [
        ("Une cra@@ vate ray@@ ée", "A stri@@ ped tie"),
        ("▁Une ▁cra vate ▁ray ée", "▁A ▁stri ped ▁tie"),
        ("Une cra ##vate ray ##ée", "A stri ##ped tie"),
    ],
)
def test_subwords_are_joined_again(prepare, aligned, pieces):
    result = prepare(aligned(PAIRS), test=aligned([pieces], "test"))
    assert result.test.select("source", "target").rows() == [("Une cravate rayée", "A striped tie")]
    assert "already cut into subwords" in result.warnings[0]


def test_a_stray_subword_mark_is_text(prepare, aligned, demo_pairs):
    pairs = [*demo_pairs[:300], ("Tapez a@@ puis ▁ ou a ##b.", "Type a@@ then ▁ or a ##b.")]
    assert prepare(aligned(pairs), clean=False).pairs == pairs


def test_one_language_on_both_sides(prepare, aligned, write):
    pairs = [("she go home early", "She goes home early."), ("it is very late", "It is very late.")]
    table = write("a.tsv", "".join(f"{a}\t{b}\n" for a, b in pairs))
    for entry in (
        aligned(pairs, languages=("source", "target")),
        aligned(pairs, languages=("src", "tgt")),
        {"file": table, "columns": ["source", "target"]},
    ):
        assert prepare(entry, languages=["en", "en"]).pairs == pairs
    with pytest.raises(ValueError, match="needs real language codes"):
        prepare(aligned(pairs, languages=("src", "tgt")), languages=["src", "tgt"])


@pytest.mark.parametrize(
    "ending, content",
    [("csv", "id,text\n1,Un\n"), ("po", '# A note\nmsgid "a"\nmsgstr "Un"\n'), ("parquet", "PAR1")],
)
def test_a_table_for_each_language_is_not_read_as_sentences(prepare, write, ending, content):
    with pytest.raises(InputError, match="not a sentence a line"):
        prepare({code: write(f"{code}.{ending}", content) for code in ("fr", "en")})
