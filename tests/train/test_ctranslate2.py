import re
from pathlib import Path
from unittest.mock import Mock

import ctranslate2
import pytest
import torch
from sentencepiece import SentencePieceProcessor

from gradatim.scoring.curriculum.shard_folder import ShardFolder
from gradatim.scoring.errors import InputError
from gradatim.scoring.hardware.selection import Hardware
from gradatim.train.data.subwords import Subwords
from gradatim.train.decoding.ctranslate2_export import export_ctranslate2
from gradatim.train.decoding.teacher_forcing import teacher_force
from gradatim.train.engine.checkpoints import Checkpoint
from gradatim.train.models import build_model
from gradatim.train.settings import TrainSettings
from gradatim.workflow.cli.export import export


def random_checkpoint(shards, **changes):
    settings = TrainSettings(width=16, ffn_width=24, heads=2, decoder_layers=3, **changes)
    subwords = ShardFolder(shards).subword_models()
    model = build_model(settings, Subwords(*subwords).sizes())
    torch.manual_seed(3)
    for name, parameter in model.named_parameters():
        torch.nn.init.normal_(parameter, mean=float("norm.weight" in name), std=0.35)
    return Checkpoint(settings, model.state_dict(), 0, *subwords)


@pytest.mark.parametrize("changes", [{"norm": "post", "tied": False}, {"gated": True}])
def test_ctranslate2_gives_pairs_the_same_probability(shards, tmp_path, changes):
    checkpoint = random_checkpoint(shards, architecture="classic", **changes)
    export_ctranslate2(checkpoint, tmp_path)
    dev = ShardFolder(shards).held_out("dev")
    sides = [
        SentencePieceProcessor(str(tmp_path / f"{side}.spm")).encode(texts, out_type=str)
        for side, texts in (("source", dev.sources), ("target", dev.references))
    ]
    theirs = ctranslate2.Translator(str(tmp_path)).score_batch(*sides)
    ours = checkpoint.translator(Hardware(torch.device("cpu")))
    costs = teacher_force(
        ours.model, *ours.encode(dev.sources, dev.references), ours.hardware
    ).costs
    assert [-sum(each.log_probs) for each in theirs] == pytest.approx(costs, rel=1e-4)


def test_our_own_architecture_is_refused_with_the_setting_to_change(shards, tmp_path):
    with pytest.raises(InputError, match=r"train\.architecture: classic"):
        export_ctranslate2(random_checkpoint(shards), tmp_path)


def test_the_command_writes_a_whole_folder_or_nothing(shards, tmp_path, monkeypatch):
    random_checkpoint(shards, architecture="classic").save(tmp_path / "model.pt")
    output = tmp_path / "exports/ct2"
    with monkeypatch.context() as patch, pytest.raises(OSError, match="full"):
        patch.setattr(Path, "write_bytes", Mock(side_effect=OSError("full")))
        export(tmp_path, output)
    assert not any(output.parent.iterdir())

    export(tmp_path, output)
    with pytest.raises(InputError, match="exists"):
        export(tmp_path, output)
    assert list(output.parent.iterdir()) == [output]

    monkeypatch.chdir(output.parent)
    manual = (Path(__file__).parents[2] / "docs/exports.md").read_text(encoding="utf-8")
    exec(re.search(r"```python\n(import ctranslate2.*?)```", manual, re.DOTALL)[1], names := {})
    assert names["best"]
