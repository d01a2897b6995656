from dataclasses import replace

import pytest
import torch

from gradatim.scoring.corpus.encode import encode_pairs
from gradatim.scoring.corpus.prepare import prepare_corpus
from gradatim.scoring.corpus.settings import CorpusData, SubwordSettings
from gradatim.scoring.corpus.subwords import learn_subwords
from gradatim.scoring.curriculum import shard_writer
from gradatim.scoring.curriculum.ranking import rank_scores
from gradatim.scoring.curriculum.sentences import Sentences
from gradatim.scoring.scorers.length import Length
from gradatim.train.models import build_model
from gradatim.train.presets import PRESETS
from gradatim.train.settings import TrainSettings

KINDS = {
    "ours": {},
    "gated": {"gated": True, "bigrams": 31, "shortcut": True},
    "classic": {"architecture": "classic", "norm": "post", "ffn_layers": 3, "tied": False},
    "bilstm": {"architecture": "bilstm"},
}


@pytest.fixture(params=KINDS)
def model(request):
    """Random throughout: a fresh model's zeroed branches would hide any fault in attention."""
    settings = TrainSettings(width=16, ffn_width=24, heads=2, **KINDS[request.param])
    model = build_model(settings, (12,))
    torch.manual_seed(3)
    for name, parameter in model.named_parameters():
        torch.nn.init.normal_(parameter, mean=float("norm.weight" in name), std=0.35)
    return model


@pytest.fixture
def packed(model):
    return lambda *sides: model.batch(*map(Sentences.from_lists, sides))


@pytest.fixture(scope="session")
def brief():
    micro = PRESETS["micro"].train
    return replace(micro, steps=6, batch_tokens=200, evaluations=2, precision="float32")


@pytest.fixture(scope="session")
def make_shards(tmp_path_factory, demo_pairs, score_table):
    def make(joint):
        data = tmp_path_factory.mktemp("corpus")
        short = [pair for pair in demo_pairs if len(pair[1].split()) <= 8]
        text = "fr\ten\n" + "".join(f"{a}\t{b}\n" for a, b in short)
        (data / "a.tsv").write_text(text, encoding="utf-8")
        corpus = CorpusData(languages=["fr", "en"], train="a.tsv", split={"dev": 40, "test": 60})
        prepare_corpus(corpus, {"a.tsv": data / "a.tsv"}, data)
        train, dev, test, raw, scores, pieces = (
            data / f"{name}.parquet" for name in ["train", "dev", "test", "raw", "scores", "pieces"]
        )
        models = [data / side for side in ("source", "target")[: 2 - joint]]
        for model in models:
            learn_subwords(train, model, SubwordSettings(joint=joint), 1, model.name)
        encode_pairs(train, models, pieces, by_word=True)
        score_table(train, raw, Length())
        rank_scores(train, raw, scores)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(shard_writer, "SHARD_PAIRS", 500)
            shard_writer.write_shards(
                scores, pieces, models, data / "summary.json", dev, test, data / "shards"
            )
        return data / "shards"

    return make


@pytest.fixture(scope="session")
def shards(make_shards):
    return make_shards(joint=True)
