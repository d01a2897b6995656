"""Training on part of a corpus: chained scorers, and a cut that trial runs choose."""

import json

import polars as pl

TRAIN = {"steps": 8, "evaluations": 1, "max_output": 3, "device": "cpu"}


def test_a_chain_never_serves_or_exports_what_it_filters(shared_folder):
    chain = {"kind": "chain", "filter": "random", "keep": 60, "order": "length"}
    shared_folder.configure(scorers={"both": chain}, train=TRAIN, seeds=[1])
    shared_folder.run("reports/demo_both_sqrt.json", "data/demo/sorted/both.tsv")
    data = shared_folder.path / "data/demo"
    random, length, both = (
        pl.read_parquet(data / f"scores/{name}.parquet")["percentile"]
        for name in ("random", "length", "both")
    )
    train = pl.read_parquet(data / "train.parquet").with_columns(length=length)
    expected = train.filter(random <= 0.6).sort("length")["source", "target"].rows()
    lines = (data / "sorted/both.tsv").read_text().splitlines()
    assert [tuple(line.split("\t")) for line in lines] == expected
    assert (both <= 0.6).equals(random <= 0.6)
    run = json.loads((shared_folder.path / "reports/demo_both_sqrt.json").read_text())["runs"][1]
    served = pl.read_parquet(shared_folder.path / run["folder"] / "served.parquet")
    assert 0.55 < served["max_percentile"].max() <= 0.6


def test_the_trial_with_the_best_dev_bleu_sets_the_cut(shared_folder):
    shared_folder.configure(train=TRAIN, seeds=[1])
    page = shared_folder.path / "reports/demo_random_keep-auto.html"
    shared_folder.run("reports/demo_random_keep-auto.html")
    report = json.loads(page.with_suffix(".json").read_text())
    assert [trial["percent"] for trial in report["trials"]] == [100, 90, 75, 60, 45, 30]
    assert 'id="trial-scores"' in page.read_text()
    assert report["time_to_baseline"]["scoring_seconds"] > report["trials"][0]["seconds"]
    best = max(report["trials"], key=lambda trial: trial["dev_bleu"])
    assert report["runs"][1]["pacing"]["final"] == best["percent"] / 100


def test_a_users_other_columns_reach_the_difficulty_table(folder):
    (folder.path / "a.csv").write_text(
        "url,en,fr,length\nu1,Go.,Va.,007\nu2,,Rien.,1\n\nu3,No.,Non.,\n"
    )
    (folder.path / "b.jsonl").write_text('{"en": "Yes.", "fr": "Oui.", "url": "u4", "n": [1]}\n')
    translation = [{"en": "Hi.", "fr": "Salut."}]
    pl.DataFrame({"translation": translation, "score": 0.5}).write_parquet(
        folder.path / "c.parquet"
    )
    corpus = {"languages": ["en", "fr"], "train": ["a.csv", "b.jsonl", "c.parquet"]}
    folder.configure(corpora={"mine": corpus | {"split": {"dev": 0, "test": 0}}}, table=["length"])
    folder.run("data/mine/difficulty.parquet")
    table = pl.read_parquet(folder.path / "data/mine/difficulty.parquet", glob=False)
    assert table.drop("id", "target", "origin", "line").to_dict(as_series=False) == {
        "source": ["Go.", "No.", "Yes.", "Hi."],
        "length": [2, 2, 2, 2],
        "url": ["u1", "u3", "u4", None],
        "length_input": ["007", "", None, None],
        "score": [None, None, None, 0.5],
    }
