import json

import pytest
import yaml

from scoring.errors import InputError
from workflow import commands
from workflow.config_file import holds_settings
from workflow.plan import Plan
from workflow.settings import load_settings

MINE = "corpora: {mine: {languages: [fr, en], train: [%s]%s}}"


def plan(text):
    return Plan(load_settings(yaml.safe_load(text)), lambda path: False)


@pytest.mark.parametrize(
    "text, message",
    [
        ("seed: [1]", "unknown key 'seed'. Did you mean 'seeds'"),
        ("train: {stpes: 4}", "train: unknown key 'stpes'. Did you mean 'steps'"),
        ("train: {steps: 0}", "`steps` must be above 0"),
        ("train: {steps: many}", "train.steps: .*integer.*'many'"),
        ("train: {width: 30}", "multiple of twice `heads`"),
        ("train: {preset: tinny}", "Did you mean 'tiny'"),
        ("train: 5", "train: .*dictionary"),
        ("decode: {beem: 4}", "decode: unknown key 'beem'. Did you mean 'beam'"),
        ("seeds: [1, 1]", "repeats"),
        ("scorers: {x: {kind: rarety}}", "Did you mean 'rarity'"),
        ("scorers: {x: {kind: rarity, sid: both}}", "Did you mean 'side'"),
        ("scorers: {x: {kind: rarity, side: left}}", "side: .*'source', 'target' or 'both'"),
        ("scorers: {My_one: {kind: rarity}}", "lower-case letters"),
        (
            MINE % ("{file: a.csv, colums: [fr, en]}", ""),
            "mine.train.0: unknown key 'colums'. Did you mean 'columns'",
        ),
        (MINE % ("{file: a.csv, sep: x}", ""), "unknown key 'sep'. Did you mean 'separator'"),
        (MINE % ("{fr: a, de: b}", ""), "files are for fr and de"),
        (MINE % ("{fr: a}", ""), "either one `file`, or two"),
        (MINE % ("{file: a.csv, encoding: latin-99}", ""), "unknown encoding"),
        (MINE % ("a.csv", ", clean: {max_word: 5}"), "Did you mean 'max_words'"),
        (MINE % ("a.csv", ", tset: [a.csv]"), "Did you mean 'test'"),
        (
            "corpora: {mine: {languages: [french, en], train: a.csv}}",
            "'french' is not a language code",
        ),
        ("corpora: {mine: {based_on: fern}}", "Did you mean 'fren'"),
        ("corpora: {mine: {based_on: tatoeba}}", "languages"),
        ("corpora: {mine: {based_on: fren, languages: [de, en]}}", "fr and en"),
    ],
)
def test_bad_settings_name_the_key_and_the_nearest(text, message):
    with pytest.raises(InputError, match=message):
        plan(text)


@pytest.mark.parametrize(
    "written, key, standard",
    [
        ("no", "no", "no"),
        ("pt-BR", "pt_br", "pt-BR"),
        ("zh_Hans", "zh", "zh-Hans"),
        ("DE", "de", "de"),
        ("fra", "FR", "fr"),
    ],
)
def test_language_codes(written, key, standard):
    text = f"corpora: {{mine: {{languages: [{written}, EN], train: [{{en: b, {key}: a}}]}}}}"
    corpus = plan(text).corpus("mine")
    assert corpus.languages == (standard, "en")
    assert corpus.train[0].files(corpus.languages) == [("a", None), ("b", None)]


def test_the_settings_file_as_yaml(tmp_path):
    path = tmp_path / "config.yaml"
    assert not holds_settings(path)
    for text, holds in {"# seeds: [1]\n": False, "a: &x [*x]\n": True}.items():
        path.write_text(text)
        assert holds_settings(path) == holds
    faults = {
        "a:\n  - {fr: x,\n     fr: y}\n": "line 3: 'fr' is given twice",
        "a: 1\nb: [\n": "line 3",
    }
    for text, message in faults.items():
        path.write_text(text)
        with pytest.raises(InputError, match=message):
            holds_settings(path)


def test_any_tatoeba_pair_and_either_direction():
    both = plan(
        "corpora: {a: {based_on: tatoeba, languages: [fr, de]}, b: {based_on: envi, languages: [vi, en]}}"
    )
    assert json.loads(both.download("a", "de-fr.txt.zip"))["urls"][0].endswith(
        "/moses/de-fr.txt.zip"
    )
    members = [
        [member for _, member in corpus.train[0].files(corpus.languages)]
        for corpus in map(both.corpus, "ab")
    ]
    assert members == [["Tatoeba.de-fr.fr", "Tatoeba.de-fr.de"], ["train.vi", "train.en"]]


def test_a_built_in_can_be_adjusted_or_replaced():
    assert plan("corpora: {demo: {clean: false}}").corpus("demo").synthetic
    assert not plan("corpora: {demo: {languages: [fr, en], train: a.csv}}").corpus("demo").synthetic


@pytest.mark.parametrize(
    "name, power", [("linear", 1), ("sqrt", 2), ("root-3", 3), ("root5", 5), ("root-1-5", 1.5)]
)
def test_pacing_names(name, power):
    assert json.loads(plan("{}").pacing(name))["power"] == power


def test_a_rules_code_digest_covers_its_imports_and_no_more(monkeypatch):
    modules = ("scoring.scorers.rarity", "train.run", "workflow.report.page")
    before = [commands.code_digest(module) for module in modules]
    original = commands._text
    for edited, expected in {
        "words.py": [1, 0, 0],
        "sampler.py": [0, 1, 0],
        "page.html.j2": [0, 0, 1],
    }.items():
        monkeypatch.setattr(
            commands, "_text", lambda path, name=edited: original(path) + "#" * (path.name == name)
        )
        assert [
            commands.code_digest(module) != old for module, old in zip(modules, before, strict=True)
        ] == expected
