"""Pins what each stage makes of `demo`. It uses the command alone, so no refactoring need touch it.

After a deliberate change of output, raise the job's `version` and run with GRADATIM_REPIN=1.
"""

import hashlib
import json
import os
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import torch
import transformers

GOLDEN = Path(__file__).with_name("golden.json")
EXACTLY = {"precision": "float32", "device": "cpu"}
SCORERS = {
    "length": {},
    "rarity": {},
    "kenlm": {"side": "both"},
    "norm": {},
    "lexical": {},
    "random": {},
    "pilot": {"steps": 10, **EXACTLY},
    "bert": {"model": "masked", "passes": 2, **EXACTLY},
    "bert-fast": {"model": "masked", "sample": 3000, "check": 20, **EXACTLY},
    "causal": {"model": "causal", **EXACTLY},
    "embedding": {"model": "encoder", **EXACTLY},
    "embedding-fast": {"model": "encoder", "full_match": 1, **EXACTLY},
    "domain": {"sample": {"source": "sample.txt"}},
    "mix": {"weights": {"length": 1, "rarity": 2}},
    "reverse": {"of": "rarity"},
    "chain": {"filter": "rarity", "keep": 60, "order": "length"},
    "file": {"path": "scores.txt"},
}
TRAIN = {"steps": 4, "evaluations": 4, "max_output": 3, "negatives": 100, "dropout": 0.1, **EXACTLY}
# What is learned by gradient descent, or runs in int8, rounds differently on other processors.
TOLERANCES = {"norm": 0.03, "pilot": 0.01, "bert-fast": 0.1, "bert": 1e-4, "causal": 1e-4}
TOLERANCES |= {"embedding": 0.01, "embedding-fast": 1e-3, "lexical": 1e-5, "domain": 1e-4}
TABLES = ["train", "dev", "test", "rejected", "pieces"]
NAMES = [*TABLES, *SCORERS, "ranks", "shards", "served", "losses"]


def save_random_models(folder, sentences):
    words = sorted({word for text in sentences for word in text.lower().split() if word.isalpha()})
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    tokenizer = transformers.BertTokenizer(
        {piece: number for number, piece in enumerate(pieces)}, bos_token="[CLS]"
    )
    sizes = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2}
    sizes |= {"intermediate_size": 8, "vocab_size": len(pieces)}
    for name, kind, is_decoder in [
        ("masked", transformers.BertForMaskedLM, False),
        ("causal", transformers.BertLMHeadModel, True),
        ("encoder", transformers.BertModel, False),
    ]:
        model = kind(transformers.BertConfig(is_decoder=is_decoder, **sizes))
        random = np.random.default_rng(1)
        for _, weights in sorted(model.named_parameters()):
            weights.data = torch.tensor(random.normal(0, 0.7, weights.shape), dtype=torch.float32)
        model.save_pretrained(folder / name)
        tokenizer.save_pretrained(folder / name)
    modules = [{"path": "", "type": "Transformer"}, {"path": "1_Pooling", "type": "Pooling"}]
    (folder / "encoder/modules.json").write_text(json.dumps(modules))
    (folder / "encoder/1_Pooling").mkdir()
    (folder / "encoder/1_Pooling/config.json").write_text('{"pooling_mode": "mean"}')


def digest(table):
    return hashlib.sha256(json.dumps(table.rows()).encode()).hexdigest()[:16]


@pytest.fixture(scope="module")
def found(shared_folder):
    folder, data = shared_folder.path, shared_folder.path / "data/demo"
    shared_folder.configure(scorers=SCORERS, table=list(SCORERS), train=TRAIN, seeds=[1])
    shared_folder.run("data/demo/train.parquet")
    save_random_models(folder, pl.read_parquet(data / "train.parquet")["source"])
    (folder / "scores.txt").write_text("".join(f"{line * 7 % 1000}\n" for line in range(12_000)))
    sample = pl.read_parquet(data / "dev.parquet")["source"].sort().head(100)
    (folder / "sample.txt").write_text("\n".join(sample), encoding="utf-8")
    shared_folder.run("data/demo/difficulty.parquet", "reports/demo_rarity_sqrt.json")

    outputs = {name: digest(pl.read_parquet(data / f"{name}.parquet")) for name in TABLES}
    for name in SCORERS:
        scores = pl.read_parquet(data / "difficulty.parquet")[name]
        outputs[name] = [scores.mean(), scores.std(), *scores.gather_every(2000)]
    outputs["ranks"] = digest(
        pl.read_parquet(data / "scores/rarity.parquet").select("id", "percentile")
    )
    outputs["shards"] = digest(pl.read_parquet(data / "shards/rarity/*.parquet"))
    runs = json.loads((folder / "reports/demo_rarity_sqrt.json").read_text())["runs"]
    served = [pl.read_parquet(folder / run["folder"] / "served.parquet") for run in runs]
    outputs["served"] = pl.concat(served).to_numpy().ravel().tolist()
    outputs["losses"] = [point["loss"] for run in runs for point in run["curve"]]
    if os.environ.get("GRADATIM_REPIN"):
        GOLDEN.write_text(json.dumps(outputs, indent=1) + "\n")
    return outputs


@pytest.mark.parametrize("name", NAMES)
def test_the_output_is_the_pinned_one(found, name):
    expected = json.loads(GOLDEN.read_text())[name]
    if not isinstance(expected, str):
        expected = pytest.approx(
            expected, rel=TOLERANCES.get(name, 1e-3 if name == "losses" else 1e-9)
        )
    assert found[name] == expected
