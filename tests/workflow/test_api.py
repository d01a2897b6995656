"""`import gradatim` gives the pipeline's own numbers."""

import json
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import gradatim

FOLDER = Path(__file__).parents[1] / "stored/format-1/working-folder"
DATA = FOLDER / "data/small-demo"
PAIRS = pl.read_parquet(DATA / "train.parquet")


@pytest.mark.parametrize("scorer", ["length", "rarity", "random"])
@pytest.mark.parametrize(
    "convert", [pl.DataFrame.lazy, pl.DataFrame.to_arrow, pl.DataFrame.to_pandas]
)
def test_scores_are_those_that_the_pipeline_stored(scorer, convert):
    expected = pl.read_parquet(
        DATA / f"scores/{scorer}.parquet", columns=["difficulty", "percentile"]
    )
    assert gradatim.score(convert(PAIRS), scorer, languages=("fr", "en")).equals(expected)


def test_columns_may_be_named_for_the_languages_and_text_is_normalised():
    untidy = PAIRS.select(English="target", FR=pl.col("source").str.normalize("NFD") + "\u00a0\n")
    found = gradatim.score(untidy, "rarity", languages=("fra", "en"), side="both")
    assert found.equals(gradatim.score(PAIRS, "rarity", side="both"))


def test_scorers_of_pieces_and_of_other_scorers():
    words, pieces = (gradatim.score(PAIRS, "length", unit=unit) for unit in ("word", "piece"))
    assert (
        pieces["difficulty"] >= PAIRS["source"].str.count_matches(" ") + 1
    ).all() and not pieces.equals(words)
    assert gradatim.score(PAIRS, "length-reversed")["difficulty"].equals(-words["percentile"])
    assert gradatim.score(PAIRS.clear(), "rarity").shape == (0, 2)


@pytest.mark.parametrize(
    "pairs, scorer, options, message",
    [
        (PAIRS, "rarety", {}, "Did you mean 'rarity'"),
        (PAIRS, "rarity", {"sid": "both"}, "Did you mean 'side'"),
        (PAIRS, "rarity", {"languages": ("en", "fr")}, "wrong way round"),
        (PAIRS.drop("target"), "rarity", {}, "needs the columns"),
        (PAIRS.with_columns(target="id"), "rarity", {}, "holds Int64"),
        (
            pl.DataFrame({"source": ["a", None], "target": ["b", "c"]}),
            "length",
            {},
            "missing in row 1",
        ),
    ],
)
def test_mistakes_are_named(pairs, scorer, options, message):
    with pytest.raises(gradatim.InputError, match=message):
        gradatim.score(pairs, scorer, **options)


def test_a_translator_gives_the_runs_own_translations(monkeypatch):
    monkeypatch.setattr("gradatim.scoring.hardware.selection._fastest", lambda device: "float32")
    run = json.loads((FOLDER / "reports/small-demo_rarity_sqrt.json").read_text())["runs"][0]
    translator = gradatim.Translator.load(str(FOLDER / run["folder"]))
    sources = pl.read_parquet(DATA / "test.parquet")["source"].str.normalize("NFD")
    assert (
        translator.translate(sources.to_list())
        == (FOLDER / run["hypotheses"]).read_text().splitlines()
    )
    with pytest.raises(gradatim.InputError, match="a list of sentences"):
        translator.translate("Bonjour.")


@pytest.mark.parametrize(
    "option, message",
    [
        ('--train={"stpes": 4}', "Did you mean 'steps'"),
        ('--train={"steps": 2.5}', "`steps` must be a whole number"),
        ('--train={"optimiser": "sgd"}', "must be muon or adam or amsgrad"),
        ('--train={"tied": 1}', "must be true or false"),
        ("--train=[1]", "must be a JSON object"),
        ('--pacing={"initial": 0}', "`initial` must be above 0"),
        ('--pacing={"follows": "bleu"}', "must be time or perplexity or norm"),
        ("--seed=-1", "`seed` must be 0 or more"),
        ('--train={"width": 32768, "encoder_layers": 200}', "this model needs"),
    ],
)
def test_the_trainers_command_checks_its_values(tmp_path, option, message):
    command = [sys.executable, "-m", "gradatim.train", DATA / "shards/rarity", tmp_path, option]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode and message in done.stderr and "Traceback" not in done.stderr


def test_a_fitted_scorer_scores_new_text(tmp_path):
    pairs = pl.DataFrame({"source": ["a a b", "a"], "target": ["x", "y"]})
    saved = gradatim.fit(pairs, "rarity", tmp_path / "rarity")
    new = pl.DataFrame({"source": ["a", "b b", "unseen"], "target": ["z"] * 3})
    expected = [0.2877, 2.7726, 1.3863]  # -ln 3/4, then twice and once -ln 1/4
    assert gradatim.score(new, saved)["difficulty"].to_list() == pytest.approx(expected, abs=1e-4)
    with pytest.raises(gradatim.InputError, match="not empty"):
        gradatim.fit(pairs, "rarity", saved)
    with pytest.raises(gradatim.InputError, match="only the text that it was fitted to"):
        gradatim.fit(pairs, "rarity", tmp_path / "pieces", unit="piece")


@pytest.mark.parametrize("scorer", ["length", "rarity", "norm", "lexical", "random"])
def test_a_fit_gives_a_few_pairs_the_scores_that_they_have_among_all(tmp_path, scorer):
    saved = gradatim.fit(PAIRS, scorer, tmp_path)
    among_all = gradatim.score(PAIRS, scorer)["difficulty"].gather_every(7).reverse()
    alone = gradatim.score(PAIRS.gather_every(7).reverse(), saved)["difficulty"]
    assert alone.to_list() == pytest.approx(among_all.to_list())
