import shutil
import subprocess
import sys
from dataclasses import replace

import polars as pl
import pytest
import sacrebleu

from scoring import shards as shard_writer
from scoring.corpus.prepare import prepare_corpus
from scoring.corpus.settings import CorpusData, SubwordSettings
from scoring.corpus.subwords import encode_pairs, learn_subwords
from scoring.curriculum.pacing import Pacing
from scoring.errors import InputError
from scoring.ranking import rank_scores
from scoring.scorers import length
from scoring.scorers.settings import Length
from scoring.storage import read_json
from train.checkpoints import Checkpoint
from train.evaluate import decode_test
from train.metrics import Bleu
from train.run import train_run
from train.settings import PRESETS

BRIEF = replace(PRESETS["micro"], steps=6, batch_tokens=200, evaluations=2, precision="float32")


@pytest.fixture(scope="module")
def shards(tmp_path_factory, demo_pairs):
    data = tmp_path_factory.mktemp("corpus")
    short = [pair for pair in demo_pairs if len(pair[1].split()) <= 8]
    (data / "a.tsv").write_text(
        "fr\ten\n" + "".join(f"{a}\t{b}\n" for a, b in short), encoding="utf-8"
    )
    corpus = CorpusData(languages=["fr", "en"], train="a.tsv", split={"dev": 40, "test": 60})
    prepare_corpus(corpus, {"a.tsv": data / "a.tsv"}, data)
    train, dev, test, raw, scores, pieces = (
        data / f"{name}.parquet" for name in ["train", "dev", "test", "raw", "scores", "pieces"]
    )
    learn_subwords(train, data / "model", SubwordSettings(), 1)
    encode_pairs(train, data / "model", pieces, 1)
    length.score(train, raw, Length())
    rank_scores(train, raw, scores)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shard_writer, "SHARD_PAIRS", 500)
        shard_writer.write_shards(
            scores, pieces, data / "model", data / "summary.json", dev, test, data / "shards"
        )
    return data / "shards"


def test_shards_hold_every_pair_easiest_first(shards):
    files = sorted(shards.glob("*.parquet"))
    table = pl.concat(map(pl.read_parquet, files))
    assert len(files) > 1 and table["percentile"].is_sorted()
    assert (
        table.drop("percentile")
        .sort("id")
        .equals(pl.read_parquet(shards.parent / "pieces.parquet"))
    )


def test_the_model_learns(shards, tmp_path):
    train_run(
        shards,
        tmp_path,
        replace(PRESETS["micro"], steps=200, batch_tokens=400, evaluations=4),
        Pacing(),
        seed=1,
    )
    decode_test(tmp_path / "model.pt", shards, 5, tmp_path / "test.txt", tmp_path / "test.json")
    references = pl.read_parquet(shards / "held-out/test.parquet")["target"].to_list()
    expected = sacrebleu.corpus_bleu(
        (tmp_path / "test.txt").read_text().splitlines(), [references]
    ).score
    assert read_json(tmp_path / "test.json")["test_bleu"] == pytest.approx(expected)
    assert expected > 70


def test_the_checkpoint_is_the_best_on_dev(shards, tmp_path, monkeypatch):
    scores, seen = iter([5.0, 9.0, 7.0]), []
    monkeypatch.setattr(
        Bleu, "score", lambda _, translations: seen.append(translations) or next(scores)
    )
    train_run(shards, tmp_path, replace(BRIEF, steps=90, evaluations=3), Pacing(), seed=1)
    checkpoint = Checkpoint.load(tmp_path / "model.pt")
    sources = pl.read_parquet(shards / "held-out/dev.parquet")["source"].to_list()
    assert checkpoint.step == 60
    assert checkpoint.translator().translate(sources, beam=1) == seen[1] != seen[2]


def test_a_seed_gives_all_arms_one_start_and_repeats_exactly(shards, tmp_path):
    arms = {
        "plain": (Pacing(), 1),
        "again": (Pacing(), 1),
        "paced": (Pacing(2, 0.01, 4), 1),
        "other": (Pacing(), 2),
    }
    for name, (pacing, seed) in arms.items():
        train_run(shards, tmp_path / name, BRIEF, pacing, seed)
    plain, again, paced, other = (read_json(tmp_path / name / "run.json") for name in arms)
    assert plain["initial_weights"] == paced["initial_weights"] != other["initial_weights"]
    assert plain["curve"][-1]["loss"] == again["curve"][-1]["loss"] != paced["curve"][-1]["loss"]
    assert paced["target_tokens"] == pytest.approx(plain["target_tokens"], rel=0.02)


def test_bf16_follows_float32(shards, tmp_path):
    losses = []
    for precision in ("float32", "bf16"):
        train_run(shards, tmp_path, replace(BRIEF, precision=precision), Pacing(), seed=1)
        losses.append([point["loss"] for point in read_json(tmp_path / "run.json")["curve"]])
    assert losses[1] != losses[0] == pytest.approx(losses[1], rel=0.03)


def test_empty_and_very_long_lines_keep_their_places(shards, tmp_path):
    train_run(shards, tmp_path, replace(BRIEF, max_pieces=8), Pacing(), seed=1)
    translator = Checkpoint.load(tmp_path / "model.pt").translator()
    (short,) = translator.translate(["Le chat."], beam=2)
    lines = translator.translate(["", "le chat " * 500, "Le chat."], beam=2)
    assert (len(lines), lines[0], lines[2]) == (3, "", short)


def test_a_diverged_run_stops_with_a_message(shards, tmp_path):
    with pytest.raises(InputError, match="diverged"):
        train_run(shards, tmp_path, replace(BRIEF, learning_rate=1e30), Pacing(), seed=1)


def test_a_copied_shard_folder_trains_without_the_workflows_libraries(shards, tmp_path):
    shutil.copytree(shards, tmp_path / "shards")
    program = """
import sys
from pathlib import Path
sys.modules.update(dict.fromkeys(["polars", "pydantic", "snakemake", "scipy", "workflow", "xxhash", "yaml"]))
from train.run import Pacing, TrainSettings, train_run
train_run(Path("shards"), Path("run"), TrainSettings(width=16, steps=2, evaluations=1), Pacing(), 1)
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    assert read_json(tmp_path / "run/run.json")["steps"] == 2


@pytest.mark.parametrize(
    "language, tokeniser", [("zh-Hans", "zh"), ("ja", "char"), ("th", "char"), ("fr", "13a")]
)
def test_bleu_uses_a_tokeniser_that_fits(language, tokeniser):
    metric = Bleu(["我们明天去北京看朋友"], language)
    assert (metric.score(["我们明天去北京看父母"]) > 50) == (tokeniser != "13a")
    assert f"tok:{tokeniser}" in metric.signature
