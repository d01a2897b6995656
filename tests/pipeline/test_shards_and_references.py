import polars as pl
import pytest
import sacrebleu

from gradatim.scoring.storage.files import read_json


def test_shards_are_watched_and_every_reference_is_scored(folder, demo_pairs):
    def write_shard(number, pairs):
        table = pl.DataFrame(pairs, ["fr", "en"], orient="row")
        table.write_parquet(folder.path / f"train-{number}.parquet")

    write_shard(0, demo_pairs[:300])
    write_shard(1, demo_pairs[300:600])
    for part, pairs in {"dev": demo_pairs[600:610], "test": demo_pairs[610:620]}.items():
        french, english = zip(*pairs, strict=True)
        for ending, lines in {"fr": french, "1": english, "2": english[::-1]}.items():
            (folder.path / f"{part}.{ending}").write_text("\n".join(lines), encoding="utf-8")
    held_out = {
        part: {"fr": f"{part}.fr", "en": [f"{part}.1", f"{part}.2"]} for part in ("dev", "test")
    }
    folder.configure(
        corpora={"mine": {"languages": ["fr", "en"], "train": "train-*.parquet", **held_out}},
        train={"preset": "micro", "steps": 40, "batch_tokens": 300, "evaluations": 1},
        seeds=[1],
    )
    folder.run("reports/mine_baseline.json")
    (path,) = (folder.path / "data/mine/runs").glob("*/*/*/test-beam*.json")
    scores, lines = read_json(path), path.with_suffix(".txt").read_text().splitlines()
    assert "nrefs:2" in scores["signature"]
    expected = sacrebleu.corpus_chrf(lines, [english, english[::-1]]).score
    assert scores["test_chrf"] == pytest.approx(expected)

    assert folder.planned("data/mine/train.parquet") == {}
    write_shard(2, demo_pairs[700:710])
    folder.run("data/mine/train.parquet")
    assert read_json(folder.path / "data/mine/summary.json")["read_by_part"]["train"] == 610
