"""A stage's output may change only with its version, or stored results would pass for new ones.

After repinning tests/pipeline/golden.json, raise the version of each stage that fails here, and add a
line for it below. Never alter a line: it is what that version has given to users.
"""

import hashlib
import json
from pathlib import Path

import pytest

from gradatim.scoring.scorers.registry import scorer_kinds
from gradatim.workflow.jobs import corpus, scores, training
from gradatim.workflow.settings import config  # noqa: F401 (it registers `pilot`)

GOLDEN = json.loads((Path(__file__).parents[1] / "pipeline/golden.json").read_text())
# Each stage's class, and its entries in golden.json.
STAGES = {
    "prepare": (corpus.PrepareJob, ["train", "dev", "test", "rejected"]),
    "encode": (corpus.EncodeJob, ["pieces"]),
    "rank": (scores.RankJob, ["ranks"]),
    "shards": (scores.ShardsJob, ["shards"]),
    "training": (training.TrainJob, ["served", "losses"]),
    **{kind: (scorer, [kind]) for kind, scorer in scorer_kinds().items()},
}
OUTPUTS = {
    ("prepare", 2): "6287dc2f98c8",
    ("prepare", 3): "6287dc2f98c8",
    ("encode", 1): "e5043389d2a3",
    ("rank", 1): "8b70b3600fb0",
    ("shards", 1): "68ae72eae1f5",
    ("training", 1): "f7413d52d700",
    ("pilot", 1): "0b4599b9781d",
    ("bert", 1): "b7c9834e135e",
    ("bert-fast", 1): "59a7f1abd73b",
    ("causal", 1): "af531a9a6cc1",
    ("chain", 1): "8c575afe15b1",
    ("domain", 1): "87228b941f4c",
    ("domain", 2): "87228b941f4c",
    ("embedding", 1): "0c81ffc9ccad",
    ("embedding-fast", 1): "6c164bb8be1d",
    ("file", 1): "c0e910fd62a9",
    ("kenlm", 1): "0ce782386e3d",
    ("kenlm", 2): "0ce782386e3d",
    ("length", 1): "02ec55d74aa0",
    ("lexical", 1): "ffa3e66a5a36",
    ("lexical", 2): "141006702198",
    ("mix", 1): "c5309b845e0e",
    ("norm", 2): "433bfe6861a5",
    ("norm", 3): "433bfe6861a5",
    ("random", 1): "ebc6a19e0c00",
    ("rarity", 1): "02961d3996d6",
    ("reverse", 1): "52e8641bb98e",
}


@pytest.mark.parametrize("name", STAGES)
def test_a_version_has_one_output(name):
    stage, entries = STAGES[name]
    output = hashlib.sha256(json.dumps([GOLDEN[each] for each in entries]).encode()).hexdigest()[
        :12
    ]
    assert OUTPUTS.get((name, stage.version)) == output
