import re
import shutil
import subprocess
import sys
from dataclasses import replace

import polars as pl
import pytest
import torch

from gradatim.scoring.curriculum.pacing import Pacing
from gradatim.scoring.errors import InputError
from gradatim.scoring.storage.files import read_json
from gradatim.train.decoding.translate import BATCH_PIECES
from gradatim.train.engine.checkpoints import Checkpoint
from gradatim.train.engine.loop import Trainer
from gradatim.train.engine.run import train_run
from gradatim.train.evaluation.metrics import Bleu


def test_shards_hold_every_pair_easiest_first(shards):
    files = sorted(shards.glob("*.parquet"))
    table = pl.concat(map(pl.read_parquet, files))
    assert len(files) > 1 and table["percentile"].is_sorted()
    assert (
        table.drop("percentile")
        .sort("id")
        .equals(pl.read_parquet(shards.parent / "pieces.parquet"))
    )


def test_the_checkpoint_is_the_best_on_dev_and_not_on_test(shards, tmp_path, brief, monkeypatch):
    scores, seen = iter([5.0, 1.0, 9.0, 0.0, 7.0, 50.0]), []  # dev, then test
    monkeypatch.setattr(
        Bleu, "score", lambda _, translations: seen.append(translations) or next(scores)
    )
    settings = replace(brief, steps=90, evaluations=3, dropout=0.1, average=0.8)
    train_run(shards, tmp_path, settings, Pacing(), seed=1)
    checkpoint = Checkpoint.load(tmp_path / "model.pt")
    sources = pl.read_parquet(shards / "held-out/dev.parquet")["source"].to_list()
    assert checkpoint.step == 60
    assert checkpoint.translator().translate(sources, beam=1) == seen[2] != seen[4]


def test_averaged_weights(shards, tmp_path, brief):
    def weights(steps, average):
        settings = replace(brief, schedule="constant", steps=steps, evaluations=1, average=average)
        train_run(shards, tmp_path, settings, Pacing(), seed=1)
        return Checkpoint.load(tmp_path / "model.pt").weights["embedding.weight"]

    torch.testing.assert_close(weights(12, 0.25), 0.25 * weights(11, 0.25) + 0.75 * weights(12, 0))


def test_a_cut_shard_is_named(shards, tmp_path, brief):
    shard = shutil.copytree(shards, tmp_path / "shards") / "00001.parquet"
    shard.write_bytes(shard.read_bytes()[:-100])
    with pytest.raises(InputError, match=r"00001\.parquet is damaged"):
        train_run(shard.parent, tmp_path, brief, Pacing(), seed=1)


@pytest.mark.parametrize(
    "name",
    ["mapped/source.pieces", "mapped/target.offsets", "held-out/dev.parquet", "subwords.model"],
)
def test_a_flipped_bit_in_a_shard_folder_is_named(shards, tmp_path, brief, name):
    file = shutil.copytree(shards, tmp_path / "shards") / name
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)
    with pytest.raises(InputError, match=f"{name} is damaged"):
        train_run(tmp_path / "shards", tmp_path, brief, Pacing(), seed=1)


def test_a_seed_gives_all_arms_one_start_and_repeats_exactly(shards, tmp_path, brief):
    arms = {
        "plain": (Pacing(), 1),
        "again": (Pacing(), 1),
        "paced": (Pacing(2, 0.01, 4), 1),
        "other": (Pacing(), 2),
    }
    for name, (pacing, seed) in arms.items():
        train_run(shards, tmp_path / name, brief, pacing, seed)
    plain, again, paced, other = (read_json(tmp_path / name / "run.json") for name in arms)
    assert plain["initial_weights"] == paced["initial_weights"] != other["initial_weights"]
    assert plain["curve"][-1]["loss"] == again["curve"][-1]["loss"] != paced["curve"][-1]["loss"]
    assert paced["target_tokens"] == pytest.approx(plain["target_tokens"], rel=0.02)


@pytest.mark.parametrize("options", [{}, {"architecture": "classic"}, {"architecture": "bilstm"}])
@pytest.mark.parametrize("reduced", ["bf16", "fp16"])
def test_reduced_precision_follows_float32(shards, tmp_path, brief, options, reduced):
    brief = replace(brief, steps=4, width=16, negatives=50, **options)
    losses = []
    for precision in ("float32", reduced):
        train_run(shards, tmp_path, replace(brief, precision=precision), Pacing(), seed=1)
        losses.append([point["loss"] for point in read_json(tmp_path / "run.json")["curve"]])
    assert losses[1] != losses[0] == pytest.approx(losses[1], rel=0.03)


def test_empty_and_very_long_lines_keep_their_places(shards, tmp_path, brief):
    train_run(shards, tmp_path, replace(brief, max_pieces=8), Pacing(), seed=1)
    translator = Checkpoint.load(tmp_path / "model.pt").translator()
    (short,) = translator.translate(["Le chat."], beam=2)
    lines = translator.translate(["", "le chat " * 500, "Le chat."], beam=2)
    assert (len(lines), lines[0], lines[2]) == (3, "", short)


def test_batches_side_by_side_give_the_same_lines(shards, tmp_path, brief, monkeypatch):
    train_run(shards, tmp_path, replace(brief, steps=90, dropout=0.1), Pacing(), seed=1)
    translator = Checkpoint.load(tmp_path / "model.pt").translator()
    sources = pl.read_parquet(shards / "held-out/dev.parquet")["source"].to_list()
    monkeypatch.setitem(BATCH_PIECES, "cpu", 100)
    threads, found = torch.get_num_threads(), []
    for count in (1, 2, threads):
        torch.set_num_threads(count)
        found.append(translator.translate(sources, beam=2))
        assert torch.get_num_threads() == count
    assert found[0] == found[1] and len(set(found[0])) > 5


def test_search_halves_a_batch_that_does_not_fit(shards, tmp_path, brief, monkeypatch):
    train_run(shards, tmp_path, replace(brief, steps=60), Pacing(), seed=1)
    translator = Checkpoint.load(tmp_path / "model.pt").translator()
    sources = pl.read_parquet(shards / "held-out/dev.parquet")["source"].to_list()
    expected, start = translator.translate(sources, beam=2), translator.model.start_decoding

    def cramped(tokens):
        if len(tokens) > 7:
            raise torch.OutOfMemoryError
        return start(tokens)

    monkeypatch.setattr(translator.model, "start_decoding", cramped)
    assert translator.translate(sources, beam=2) == expected and len(set(expected)) > 5


def test_a_long_run_on_a_cpu_says_so_before_its_first_update(
    shards, tmp_path, brief, monkeypatch, capsys
):
    monkeypatch.setattr(Trainer, "update", lambda _: sys.exit())
    with pytest.raises(SystemExit):
        train_run(
            shards,
            tmp_path,
            replace(brief, steps=10**6, batch_tokens=10**5, device="cpu"),
            Pacing(),
            1,
        )
    assert re.search(
        r"1,000,000 updates on CPU, in float32; roughly \d+ (days|hours)", capsys.readouterr().err
    )


def test_a_diverged_run_stops_with_a_message(shards, tmp_path, brief):
    with pytest.raises(InputError, match="diverged"):
        train_run(shards, tmp_path, replace(brief, learning_rate=1e30), Pacing(), seed=1)


def test_a_copied_shard_folder_trains_without_the_workflows_libraries(shards, tmp_path):
    shutil.copytree(shards, tmp_path / "shards")
    program = """
import sys
absent = ["polars", "pydantic", "snakemake", "scipy", "gradatim.workflow", "xxhash", "yaml"]
sys.modules.update(dict.fromkeys(absent))
sys.argv[1:] = ["shards", "run", "--train", '{"width": 16, "steps": 2, "evaluations": 1}']
import gradatim.train.__main__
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


def test_kulokoskis_tokenisation_splits_off_only_his_marks():
    metric = Bleu(['"Well," (he said) it\'s 3.5-fold: yes!'], "en", "kulokoski")
    (found,) = metric.by_sentence(['" Well , " ( he said ) it\'s 3 . 5-fold: yes !'])
    assert (found["counts"][:2], found["bleu"]) == ([14, 14], pytest.approx(100))
    assert metric.score(["Well he said it's 3.5 - fold : yes"]) < 30
    assert "tok:kulokoski" in metric.signature
