from dataclasses import replace

import polars as pl
import pytest
import sacrebleu
import torch

from gradatim.scoring.curriculum.pacing import Pacing
from gradatim.scoring.storage.files import read_json
from gradatim.train.decoding.test_set import decode_test
from gradatim.train.engine.run import train_run
from gradatim.train.engine.schedules import rate_factor
from gradatim.train.models import build_model
from gradatim.train.presets import PRESETS


@pytest.mark.parametrize("ffn_layers, parameters", [(3, 143_678_720), (2, 93_322_496)])
def test_kulokoskis_parameter_count(ffn_layers, parameters):
    preset = PRESETS["kulokoski"]
    with torch.device("meta"):
        model = build_model(replace(preset.train, ffn_layers=ffn_layers), (preset.subwords,) * 2)
    assert not preset.joint
    assert sum(parameter.numel() for parameter in model.parameters()) == parameters


@pytest.mark.parametrize("name, warmup", [("platanios-warmup", 10_000), ("kulokoski", 15_000)])
@pytest.mark.parametrize("update", [1, 4000, 90_000])
def test_noam_is_the_published_formula(name, warmup, update):
    settings = PRESETS[name].train
    rate = settings.learning_rate * rate_factor(update - 1, 10**5, settings)
    assert rate == pytest.approx(512**-0.5 * min(update**-0.5, update * warmup**-1.5))


# `small` and `base` differ from `tiny` in size alone, and `kulokoski` has `platanios`'s layers.
@pytest.mark.parametrize("name", ["tiny", "bilstm", "kulokoski"])
def test_each_architecture_learns_when_scaled_down(shards, make_shards, tmp_path, name):
    preset = PRESETS[name]
    settings = replace(
        preset.train,
        encoder_layers=1,
        decoder_layers=1,
        width=64,
        ffn_width=128,
        heads=4,
        steps=450,
        precision="float32",
        epochs=None,
        evaluations=2,
        batch_tokens=preset.train.batch_tokens and 300,
        warmup_steps=preset.train.warmup_steps and 60,
        learning_rate=0.02 if name == "tiny" else 0.005,
    )
    shards = shards if preset.joint else make_shards(joint=False)
    train_run(shards, tmp_path, settings, Pacing(), seed=1)
    decode_test(tmp_path / "model.pt", shards, 5, tmp_path / "test.txt", tmp_path / "test.json")
    references = [pl.read_parquet(shards / "held-out/test.parquet")["target"].to_list()]
    lines, found = (
        (tmp_path / "test.txt").read_text().splitlines(),
        read_json(tmp_path / "test.json"),
    )
    assert found["test_bleu"] == pytest.approx(sacrebleu.corpus_bleu(lines, references).score)
    assert found["test_chrf"] == pytest.approx(sacrebleu.corpus_chrf(lines, references).score)
    assert found["test_bleu"] > 85
    assert 0.5 < found["generated_accuracy"] <= found["forced_accuracy"] + 0.02
