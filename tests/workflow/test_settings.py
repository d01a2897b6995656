import hashlib
import json
import subprocess
import sys

import pytest
import yaml

from gradatim.scoring.errors import InputError
from gradatim.workflow.jobs.plan import Plan
from gradatim.workflow.settings.config import load_settings
from gradatim.workflow.settings.config_file import holds_settings

MINE = "corpora: {mine: {languages: [fr, en], train: [%s]%s}}"


def plan(text):
    return Plan(load_settings(yaml.safe_load(text)))


@pytest.mark.parametrize(
    "text, message",
    [
        ("seed: [1]", "unknown key 'seed'. Did you mean 'seeds'"),
        ("train: {stpes: 4}", "train: unknown key 'stpes'. Did you mean 'steps'"),
        ("train: {steps: 0}", "`steps` must be above 0"),
        ("train: {steps: many}", "train.steps: .*integer.*'many'"),
        ("train: {steps: 1000000000000}", "at most 20,000,000"),
        ("train: {width: 1000000}", "at most 32,768"),
        ("scorers: {x: 5}", "give settings such as"),
        ("train: {width: 30}", "multiple of twice `heads`"),
        ("train: {preset: tinny}", "Did you mean 'tiny'"),
        ("train: {dropout: 1}", "`dropout` must be at least 0 and below 1"),
        ("train: {batch_tokens: 9, batch_sentences: 9}", "either `batch_tokens` or"),
        ("train: {optimizer: adam}", "Did you mean 'optimiser'"),
        ("variants: {wide: {widht: 4}}", "variants.wide: unknown key 'widht'"),
        ("variants: {odd: {heads: 5}}", "variants.odd: .*multiple of twice"),
        ("budgets: [25]", "budgets.0: .*less than 1"),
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
    corpus = plan(text).corpora["mine"]
    assert corpus.languages == (standard, "en")
    assert corpus.train[0].files(corpus.languages) == [("a", None), ("b", None)]


def test_the_settings_file_as_yaml(tmp_path):
    path = tmp_path / "config.yaml"
    assert not holds_settings(path)
    for text, holds in {"# seeds: [1]\n": False, "a: &x [1]\nb: *x\n": True}.items():
        path.write_text(text)
        assert holds_settings(path) == holds
    faults = {
        "a: &x [*x]\n": "over 200,000 values",
        "a: " + "[" * 5000 + "]" * 5000: "nested too deeply",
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
    assert both.corpora.download("a", "de-fr.txt.zip").urls[0].endswith("/moses/de-fr.txt.zip")
    members = [
        [member for _, member in corpus.train[0].files(corpus.languages)]
        for corpus in (both.corpora["a"], both.corpora["b"])
    ]
    assert members == [["Tatoeba.de-fr.fr", "Tatoeba.de-fr.de"], ["train.vi", "train.en"]]


def test_a_built_in_can_be_adjusted_or_replaced():
    assert plan("corpora: {demo: {clean: false}}").corpora["demo"].synthetic
    assert (
        not plan("corpora: {demo: {languages: [fr, en], train: a.csv}}").corpora["demo"].synthetic
    )


@pytest.mark.parametrize(
    "name, power", [("linear", 1), ("sqrt", 2), ("root-3", 3), ("root5", 5), ("root-1-5", 1.5)]
)
def test_pacing_names(name, power):
    assert plan("{}").runs.pacing(name).power == power


@pytest.mark.parametrize(
    "text, expected",
    [
        ("train: {epochs: 2}", {"steps": None, "epochs": 2}),
        (
            "train: {preset: kulokoski, steps: 9, batch_tokens: 9}",
            {"epochs": None, "batch_sentences": None},
        ),
        ("train: {preset: kulokoski, warmup: 0.1}", {"warmup_steps": None, "schedule": "noam"}),
        ("train: {architecture: classic}", {"gated": False, "bigrams": None}),
        ("train: {optimiser: adam}", {"learning_rate": 0.002}),
        ("train: {optimiser: adam, learning_rate: 0.1}", {"learning_rate": 0.1}),
        ("train: {preset: bilstm, clip: false, tied: 'false'}", {"clip": None, "tied": False}),
    ],
)
def test_an_override_sets_aside_what_it_replaces(text, expected):
    training = vars(plan(text).runs.recipe("fren").settings)
    assert {key: training[key] for key in expected} == expected


def test_a_run_is_named_for_the_settings_that_differ_from_the_defaults():
    micro = {"batch_tokens": 600, "decoder_layers": 1, "ffn_width": 192, "steps": 150, "width": 64}
    name = f"micro-{hashlib.sha256(json.dumps([*micro.items()]).encode()).hexdigest()[:8]}"
    assert plan("{}").runs.recipe("demo").name == name


def test_the_corpus_chooses_the_default_preset():
    runs = plan(MINE % ("a.csv", "")).runs
    found = [runs.recipe(name).name.partition("-")[0] for name in ("mine", "fren", "envi", "ende")]
    assert found == ["tiny", "tiny", "small", "base"]


def test_a_preset_brings_its_subwords_and_beam_unless_they_are_set():
    def chosen(settings):
        made = plan(settings)
        size, models = made.subwords.settings("fren")["size"], made.subwords.models("fren")
        return size, len(models), made.runs.beam("fren")

    assert chosen("train: {preset: kulokoski}") == (32000, 2, 1)
    own = "{train: {preset: kulokoski}, subwords: {size: 500}, decode: {beam: 3}}"
    assert chosen(own) == (500, 2, 3)


def test_variants_and_shorter_budgets():
    runs = plan(
        "{train: {heads: 2}, variants: {v: {epochs: 4}}, budgets: 0.25, curriculum: {steps: 40}}"
    ).runs
    short = runs.recipe("fren", "v", 0.25)
    assert (short.settings.steps, short.settings.epochs, short.settings.heads) == (None, 1, 2)
    assert runs.arm_pacing("fren", short.name, "length_sqrt").steps == 10
    assert not runs.needs_baseline("fren", short.name, "length_sqrt")
    assert runs.needs_baseline("fren", short.name, "length_perplexity")


def test_the_snakefile_and_the_package_import_nothing_heavy():
    modules = "binding, corpus, exports, reports, scores, training"
    program = f"""
import sys, gradatim
from gradatim.workflow.jobs import {modules}
from gradatim.workflow.settings.config import load_settings
binding.Plan(load_settings({{}}))
print({{"torch", "polars", "numpy", "pyarrow"}} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
