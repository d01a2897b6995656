import re
import unicodedata

import numpy as np
import polars as pl
import pytest

from gradatim.scoring.corpus.cleaning import language_id, rules, wrong_language
from gradatim.scoring.corpus.cleaning.alignment import Alignment
from gradatim.scoring.errors import InputError
from gradatim.scoring.text.words import MAYBE_DECOMPOSED

GOOD = [
    ("Le chat dort sur la chaise.", "The cat is asleep on the chair."),
    ("Nous partirons demain matin.", "We will leave tomorrow morning."),
    ("Je ne trouve plus mes lunettes.", "I cannot find my glasses."),
    ("Va !", "Go on, then!"),
    ("Marie.", "Marie."),
]
BAD = {
    "empty": (("Rien en face.", " \u200b"), {"empty": False}),
    "too_long": (("un de " * 126, "one of " * 126), {"max_words": False}),
    "length_ratio": (
        ("Il pleut.", "It has been raining here since early on Monday morning."),
        {"max_ratio": 3},
    ),
    "copy": (
        ("Open the garden door", "open the garden door."),
        {"copies": False, "language": False},
    ),
    "duplicate": (("Le chat  dort sur la chaise.", GOOD[0][1]), {"duplicates": False}),
    "wrong_language": (
        ("Ich habe heute keine Zeit für dich.", "I have no time for you today."),
        {"language": False},
    ),
}


@pytest.mark.parametrize("reason", BAD)
def test_each_step_has_a_reason_and_a_setting(prepare, aligned, reason):
    pair, setting = BAD[reason]
    entry = aligned([*GOOD, pair])
    result = prepare(entry)
    assert (result.pairs, result.reasons) == (GOOD, [(6, reason)])
    assert prepare(entry, clean=setting).reasons == []


def test_limits_hold_at_their_bounds(prepare, aligned):
    entry = aligned(
        [("a b c", "abcd"), ("a b c d", "ab"), ("a", "abcde"), ("abcd abcd", "abc abcd")]
    )
    result = prepare(entry, clean={"max_words": 3, "max_word_length": 4, "max_characters": 8})
    assert result.reasons == [(2, "too_long"), (3, "long_word"), (4, "too_long")]


def test_clean_false_keeps_every_readable_pair_as_it_is(prepare, aligned):
    pairs = [*GOOD, *(pair for pair, _ in BAD.values()), GOOD[0]]
    assert prepare(aligned(pairs), test=aligned(GOOD, "test"), clean=False).pairs == pairs


def test_normalisation(prepare, aligned):
    kept = "می\u200cروم 👩\u200d🔬 … ½ x²"
    entry = aligned(
        [(" Cafe\u0301\u00a0 noir\u202f!\x07 ", "\x1b[32mBlack cof\u00adfee!"), (kept, kept + " a")]
    )
    assert prepare(entry, clean={"language": False}).pairs == [
        ("Café noir !", "Black coffee!"),
        (kept, kept + " a"),
    ]


def test_overlap_leaves_train_and_a_given_set_loses_no_line(prepare, aligned):
    dev = [("LE CHAT DORT, SUR LA CHAISE", "A cat sleeps."), ("", ""), ("Oui.", ""), ("Oui.", "")]
    test = [("On part demain.", "we will leave tomorrow morning!")]
    result = prepare(aligned(GOOD), dev=aligned(dev, "dev"), test=aligned(test, "test"))
    assert result.reasons == [(1, "overlap"), (2, "overlap")]
    assert result.dev.select("source", "target").rows() == dev


@pytest.mark.parametrize(
    "language, sentence",
    [
        ("zh_Hans", "我们明天早上坐火车去北京看望我的祖父母。"),
        ("ja", "明日の朝、祖父母に会いに電車で北京へ行きます。"),
        ("th", "พรุ่งนี้เช้าเราจะนั่งรถไฟไปปักกิ่งเพื่อเยี่ยมปู่ย่าตายายของฉัน"),
    ],
)
def test_unspaced_scripts_pass_the_length_rules(prepare, aligned, language, sentence):
    english = "Tomorrow morning we will take the train to Beijing to visit my grandparents."
    entry = aligned(
        [(sentence, english), (sentence * 9, f"{english} " * 9)], languages=(language, "en")
    )
    assert prepare(entry, languages=[language, "en"], clean={"max_word_length": 20}).reasons == []


def test_all_pairs_rejected_stops_with_the_counts(prepare, aligned):
    with pytest.raises(InputError, match="all 3 training pairs were rejected: 2 empty, 1 copy"):
        prepare(aligned([("Un.", ""), ("", "One."), BAD["copy"][0]]))


@pytest.mark.parametrize("clean", [True, False])
def test_sides_the_wrong_way_round_stop(prepare, aligned, clean):
    swapped = aligned([pair[::-1] for pair in GOOD], "swapped")
    with pytest.raises(InputError, match=r"swapped\.fr: source and target are the wrong way round"):
        prepare([aligned(GOOD), swapped], clean=clean)


def test_a_language_unknown_to_the_identifier_loses_nothing(prepare, aligned):
    result = prepare(aligned(GOOD, languages=("wo", "en")), languages=["wo", "en"])
    assert result.reasons == []
    assert "not recognised as wo" in result.warnings[0]


def test_languages_are_judged_alike_in_several_processes(prepare, aligned, demo_pairs, monkeypatch):
    monkeypatch.setattr("gradatim.scoring.corpus.readers.entry.BLOCK_ROWS", 10)
    monkeypatch.setattr(language_id, "PAIRS_WORTH_A_PROCESS", 10)
    monkeypatch.setattr(pl, "thread_pool_size", lambda: 2)
    entry = aligned([*demo_pairs[:77], BAD["wrong_language"][0], *demo_pairs[77:120]])
    assert prepare(entry).reasons == [(78, "wrong_language")]


def test_beyond_the_sample_only_sentences_with_other_words_are_judged(
    prepare, aligned, demo_pairs, monkeypatch
):
    pairs, (german, english) = list(demo_pairs[:2000]), BAD["wrong_language"][0]
    pairs[1000], pairs[1001] = (german, english), (GOOD[2][0], "Wo sind denn meine Brillen hin?")
    judged, guess = [], language_id._quick_guess
    monkeypatch.setattr(
        language_id, "_quick_guess", lambda text, **more: judged.append(text) or guess(text, **more)
    )
    monkeypatch.setattr(wrong_language, "SAMPLE_PAIRS", 300)
    reasons = prepare(aligned(pairs), clean={"duplicates": False}).reasons
    assert reasons == [(1001, "wrong_language"), (1002, "wrong_language")]
    assert 500 < len(judged) < 700


def test_a_slip_is_reported_with_its_lines(prepare, aligned, demo_pairs):
    french, english = (list(side) for side in zip(*demo_pairs[:1000], strict=True))
    assert prepare(aligned(demo_pairs[:1000])).warnings == []
    english.insert(700, english.pop(300))
    (warning,) = prepare(aligned(list(zip(french, english, strict=True)))).warnings
    assert re.search(r"out of step at about lines 301 to 700\.", warning)


@pytest.mark.parametrize("mark", "?？؟")
def test_questions_show_a_slip_where_lengths_cannot(mark):
    asks = [number % 3 == 0 for number in range(51)]
    sources = [f"phrase{mark if ask else '.'}" for ask in asks[:50]]
    for offset, expected in ((0, []), (1, [(1, 50)])):
        targets = [f"sentence{'?' if ask else '.'}" for ask in asks[offset : offset + 50]]
        pairs = pl.DataFrame({"line": range(1, 51), "source": sources, "target": targets})
        alignment = Alignment()
        alignment.add(pairs)
        assert alignment.slipped_ranges() == expected


def test_a_count_that_differs_from_the_expected_one_is_reported(prepare, aligned):
    assert prepare(aligned(GOOD), expected={"train": 6}).warnings == [
        "train should have 6 pairs, but 5 were read."
    ]


def test_a_slip_in_one_file_is_reported_and_costs_no_pair(prepare, write, demo_pairs):
    french, english = (list(side) for side in zip(*demo_pairs[:300], strict=True))
    english.insert(150, english.pop(100))
    rows = "".join(f"{a}\t{b}\n" for a, b in zip(french, english, strict=True))
    result = prepare({"file": write("a.tsv", rows), "columns": ["fr", "en"]}, clean=False)
    assert "out of step at about lines 101 to 150" in result.warnings[0]
    assert len(result.pairs) == 300


def test_one_window_whose_lengths_disagree_by_chance_is_no_slip():
    lengths = np.random.default_rng(1).integers(10, 90, (150, 2))
    lengths[:50, 1], lengths[100:, 1] = lengths[:50, 0], lengths[100:, 0]
    rows = [(line, "a" * a, "b" * b) for line, (a, b) in enumerate(lengths, 1)]
    alignment = Alignment()
    alignment.add(pl.DataFrame(rows, ["line", "source", "target"], orient="row"))
    assert alignment.slipped_ranges() == []


@pytest.mark.parametrize("letter", "aᎠก字")
@pytest.mark.parametrize("usual, spread", [(0.3, 0.05), (1, 0.05), (3, 0.05), (1, 0.28)])
def test_the_length_ratio_follows_the_corpus(prepare, aligned, letter, usual, spread):
    random = np.random.default_rng(1)
    lengths = random.integers(80, 200, 1000)
    others = (lengths * usual * random.lognormal(0, spread, 1000)).astype(int)
    pairs = [(letter * a, "b" * b) for a, b in zip(others, lengths, strict=True)]
    truncated = (letter * int(300 * usual), "b" * 30)
    settings = {"language": False, "duplicates": False}
    lines = prepare(aligned([truncated, *pairs]), clean=settings).rejected["line"]
    assert lines[0] == 1
    assert len(lines) <= 5


def test_names_and_short_lines_are_not_foreign(prepare, aligned):
    pairs = [
        ("餅菓子の名前です。", "Tsubakimochi"),
        ("客人は寺に泊まる。", "Kurotani Nenbutsu-ji Temple"),
        ("腳踏車壞掉了", "The bicycle has broken down."),
        ("猫は椅子で寝ている。", "The cat is asleep on the chair."),
        ("明日の朝に出発します。", "We will leave tomorrow morning."),
        ("今日は時間がありません。", "Ich habe heute keine Zeit für dich."),
    ]
    result = prepare(aligned(pairs, languages=("ja", "en")), languages=["ja", "en"])
    assert result.reasons == [(6, "wrong_language")]


def test_a_sentence_made_of_the_corpus_own_words_is_not_foreign(prepare, aligned):
    doubtful = ("Tom attend beaucoup.", "Tom expects a lot.")
    assert prepare(aligned([*GOOD, doubtful])).reasons == [(6, "wrong_language")]
    familiar = [
        (
            f"Tom attend le bus {n} avec beaucoup de patience.",
            f"Tom waits for bus {n} very patiently.",
        )
        for n in range(6)
    ]
    assert prepare(aligned([*GOOD, doubtful, *familiar])).reasons == []


@pytest.mark.parametrize("offset, expected", [(0, []), (1, [(1, 50)])])
def test_numbers_tell_a_list_whose_lengths_alternate_from_a_slip(offset, expected):
    def entry(year, is_long):
        return f"{year}: " + "word " * (12 if is_long else 3)

    rows = [(n, entry(1800 + n, n % 2), entry(1800 + n + offset, 1 - n % 2)) for n in range(1, 51)]
    alignment = Alignment()
    alignment.add(pl.DataFrame(rows, ["line", "source", "target"], orient="row"))
    assert alignment.slipped_ranges() == expected


def test_text_that_skips_normalising_is_in_nfc_in_any_order():
    every = pl.Series([chr(point) for point in range(0x110000) if not 0xD800 <= point < 0xE000])
    skipped = set(every.filter(~every.str.contains(MAYBE_DECOMPOSED)))
    assert set("aéж京あ。한") < skipped
    assert all(unicodedata.is_normalized("NFC", each) for each in skipped)
    assert not any(map(unicodedata.combining, skipped))
    joining = {part for each in every for part in unicodedata.normalize("NFD", each)[1:]}
    assert not skipped & joining


@pytest.mark.parametrize("at_a_time", [4, 1000])
def test_a_repeat_is_any_copy_after_the_first_that_is_compared(monkeypatch, at_a_time):
    monkeypatch.setattr("gradatim.scoring.storage.blocks.COMPARED_ROWS", at_a_time)
    pairs = pl.DataFrame({"source": list("aabaabcba"), "target": list("xxxyxxzxy")})
    hashes = [side.to_numpy() for side in rules.exact_hashes(pairs)]
    among = pl.Series([False, *[True] * 8])
    assert rules.is_repeat(hashes, among).arg_true().to_list() == [4, 5, 7, 8]
