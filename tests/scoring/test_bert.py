import json
import string
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr

from gradatim.scoring.errors import InputError
from gradatim.scoring.models.pretrained import masked
from gradatim.scoring.models.pretrained.int8 import Int8Linear, has_int8
from gradatim.scoring.models.pretrained.loading import NetworkOptions
from gradatim.scoring.models.pretrained.masked import MaskedNetwork, spans
from gradatim.scoring.scorers import resumable
from gradatim.scoring.scorers.bert import Bert
from gradatim.scoring.scorers.bert_fast import BertFast
from gradatim.scoring.storage.tables import stored_metadata

LETTERS = string.ascii_lowercase
VOCABULARY = [
    "[PAD]",
    "[UNK]",
    "[CLS]",
    "[SEP]",
    "[MASK]",
    "[",
    "]",
    *LETTERS,
    *(f"##{each}" for each in LETTERS),
]
SIZES = {
    "hidden_size": 16,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 16,
}
CONFIGS = {
    "bert": (transformers.BertConfig, SIZES),
    "distilbert": (
        transformers.DistilBertConfig,
        {"dim": 16, "n_layers": 2, "n_heads": 2, "hidden_dim": 16},
    ),
    "xlm-roberta": (transformers.XLMRobertaConfig, {**SIZES, "pad_token_id": 0}),
    "electra": (transformers.ElectraConfig, SIZES),  # stands for the models with no shortcut
}


@pytest.fixture
def model_folder(tmp_path):
    """A small random model that spells words letter by letter, and takes 22 pieces."""

    def make(kind="bert", head=transformers.AutoModelForMaskedLM):
        torch.manual_seed(0)
        config, sizes = CONFIGS[kind]
        config = config(
            vocab_size=len(VOCABULARY), max_position_embeddings=24, initializer_range=0.5, **sizes
        )
        head.from_config(config).save_pretrained(tmp_path / kind)
        transformers.BertTokenizer(
            {piece: n for n, piece in enumerate(VOCABULARY)}
        ).save_pretrained(tmp_path / kind)
        return str(tmp_path / kind)

    return make


@torch.inference_mode()
def plainly(folder, sentence, masks):
    """The summed cost, with a whole pass for each (targets, others hidden); 0 is the first piece."""
    model = transformers.AutoModelForMaskedLM.from_pretrained(folder).eval()
    pieces = torch.tensor(transformers.AutoTokenizer.from_pretrained(folder)(sentence)["input_ids"])
    total = 0.0
    for targets, others in masks:
        hidden = pieces.clone()
        hidden[[place + 1 for place in targets + others]] = VOCABULARY.index("[MASK]")
        chances = model(input_ids=hidden[None]).logits[0].log_softmax(-1)
        total -= sum(chances[place + 1, pieces[place + 1]].item() for place in targets)
    return total


def scorer(folder, **options):
    return MaskedNetwork(NetworkOptions(**{"model": folder, "precision": "float32", **options}))


@pytest.mark.parametrize("kind", CONFIGS)
@pytest.mark.parametrize(
    "options, masks",
    [
        ({}, [([place], []) for place in range(5)]),
        ({"within_word": True}, [([0], [1]), ([1], []), ([2], [3, 4]), ([3], [4]), ([4], [])]),
        ({"passes": 2}, [([0, 2, 4], []), ([1, 3], [])]),
    ],
    ids=["exact", "within-word", "passes"],
)
def test_batched_scores_equal_plain_ones(model_folder, monkeypatch, kind, options, masks):
    monkeypatch.setitem(masked.BATCH_LIMITS, "cpu", (20, 4))
    folder = model_folder(kind)
    found = scorer(folder, **options).score(["un oui", "a", "le mur", ""])
    expected = [
        plainly(folder, "un oui", masks),
        plainly(folder, "a", [([0], [])]),
        plainly(folder, "le mur", masks),
        0,
    ]
    assert found == pytest.approx(expected, abs=1e-3)
    assert scorer(folder, reduce="mean", **options).score(["un oui"]) == pytest.approx(
        [expected[0] / 5], abs=1e-3
    )


@given(st.integers(1, 300), st.integers(4, 40))
def test_windows_score_each_position_once_and_with_context(length, widest):
    found = list(spans(length, widest))
    assert [place for _, scored in found for place in scored] == list(range(length))
    for start, scored in found:
        assert start <= max(0, scored.start - widest // 4)
        assert min(length, scored.stop + widest // 4) <= start + widest


@pytest.mark.parametrize("kind", CONFIGS)
def test_a_long_sentence_is_scored_whole(model_folder, kind):
    folder, letters = model_folder(kind), list(LETTERS + "abcd")
    first = plainly(folder, " ".join(letters[:20]), [([place], []) for place in range(15)])
    last = plainly(folder, " ".join(letters[10:]), [([place], []) for place in range(5, 20)])
    assert scorer(folder).score([" ".join(letters)]) == pytest.approx([first + last], abs=1e-2)


@pytest.mark.parametrize("kind, options", [(Bert, {}), (BertFast, {"sample": 300, "check": 20})])
def test_a_batch_that_does_not_fit_is_halved(score, model_folder, cramp, kind, options):
    sentences = list(map(" ".join, np.random.default_rng(0).choice(list("abcdefg"), (200, 4))))
    settings = kind(model=model_folder(), precision="float32", **options)
    expected = score(settings, source=sentences)["difficulty"].to_list()
    refused = cramp(transformers.BertModel, most_rows=5)
    assert score(settings, source=sentences)["difficulty"].to_list() == pytest.approx(
        expected, abs=0.05
    )
    assert refused


def test_special_tokens_in_a_sentence_are_text(model_folder):
    written, spelt = scorer(model_folder()).score(["a [MASK] [SEP]", "a [ mask ] [ sep ]"])
    assert written == pytest.approx(spelt)


def test_models_that_cannot_score_are_refused(model_folder, tmp_path):
    with pytest.raises(InputError, match="no trained head"):
        scorer(model_folder(head=transformers.AutoModel))
    with pytest.raises(InputError, match="cannot load"):
        scorer(str(tmp_path))


def test_a_slow_tokeniser_gives_the_same_scores(model_folder, monkeypatch, tmp_path):
    folder = model_folder()
    expected = scorer(folder).score(["un oui", ""])
    (tmp_path / "vocab.txt").write_text("\n".join(VOCABULARY))
    slow = transformers.BertJapaneseTokenizer(
        str(tmp_path / "vocab.txt"), word_tokenizer_type="basic"
    )
    monkeypatch.setattr(transformers.AutoTokenizer, "from_pretrained", lambda *_, **__: slow)
    assert not slow.is_fast and scorer(folder).score(["un oui", ""]) == pytest.approx(expected)
    with pytest.raises(InputError, match="needs a fast tokeniser"):
        scorer(folder, within_word=True)


def test_a_model_with_code_of_its_own_is_refused_without_a_prompt(model_folder, monkeypatch):
    config = Path(model_folder(), "config.json")
    own = {
        "model_type": "own",
        "auto_map": {"AutoConfig": "own.Config", "AutoModelForMaskedLM": "own.Model"},
    }
    config.write_text(json.dumps(json.loads(config.read_text()) | own))
    monkeypatch.setattr("builtins.input", lambda *_: pytest.fail("it asked"))
    with pytest.raises(InputError, match="needs code of its own"):
        scorer(str(config.parent))


def test_work_is_done_once_even_across_an_interruption(score, model_folder, monkeypatch, tmp_path):
    settings = Bert(model=model_folder(), precision="float32")
    sentences = [f"{first}{second} a" for first in "abc" for second in "defg"] * 2
    expected = scorer(settings.model).score(sentences)
    scored, original = [], MaskedNetwork.score

    def interrupted_once(self, part):
        if len(scored) >= 4 and "stop" not in scored:
            scored.append("stop")
            raise KeyboardInterrupt
        scored.extend(part)
        return original(self, part)

    monkeypatch.setattr(resumable, "CPU_PART_PIECES", 20)
    monkeypatch.setattr(resumable, "GPU_PART_PIECES", 20)
    monkeypatch.setattr(MaskedNetwork, "score", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        score(settings, source=sentences)
    table = score(settings, source=sentences)
    assert table["difficulty"].to_list() == pytest.approx(expected, abs=1e-3)
    assert sorted(scored) == sorted([*set(sentences), "stop"])


@pytest.mark.skipif(not has_int8(), reason="needs an x86 CPU with AVX2")
@torch.no_grad()
def test_int8_is_close_despite_a_large_channel_and_ignores_the_batch():
    torch.manual_seed(0)
    layer, usual = torch.nn.Linear(64, 32), torch.zeros(64)
    usual[5] = 100
    inputs, rounded = usual + torch.randn(3, 7, 64), Int8Linear(layer, usual)
    assert 0 < (rounded(inputs) - layer(inputs)).abs().max() < 0.04
    torch.testing.assert_close(rounded(inputs)[:1], rounded(inputs[:1]))


@pytest.mark.parametrize("sample, has_student", [(6000, True), (10**5, False)])
def test_bert_fast_follows_exact_scores_and_says_how_well(
    score, model_folder, tmp_path, sample, has_student
):
    # All of one length, so that the student cannot get by on that.
    letters = np.random.default_rng(0).choice(list("abcdefg"), (2500, 5))
    sentences, folder = [*map(" ".join, letters), ""], model_folder()
    settings = BertFast(model=folder, sample=sample, check=200, precision="float32")
    found = score(settings, source=sentences)["difficulty"]
    true = spearmanr(found, scorer(folder).score(sentences))[0]
    check = stored_metadata(tmp_path / "out.parquet")["scorer"]["held_out"]["source"]
    assert (check["sentences"], check["student"], found[-1]) == (200, has_student, 0)
    assert 0.5 < check["spearman"] < true + 0.03 and true > (0.7 if has_student else 0.95)


@pytest.mark.parametrize("column, within_word", [("plain", False), ("within_word_l2r", True)])
def test_multilingual_bert_gives_the_scores_of_minicons(score, real_data, column, within_word):
    expected = pl.read_csv(real_data / "oracles/bert.tsv", separator="\t", quote_char=None)
    table = score(Bert(within_word=within_word, precision="float32"), source=expected["sentence"])
    assert (-table["difficulty"]).to_list() == pytest.approx(expected[column].to_list(), abs=0.01)


@pytest.mark.parametrize("kind, options", [(Bert, {}), (BertFast, {"sample": 300, "check": 20})])
def test_shards_change_no_score(score, model_folder, monkeypatch, kind, options):
    monkeypatch.setattr(resumable, "CPU_PART_PIECES", 200)
    monkeypatch.setattr(resumable, "STRETCH_ROWS", 150)
    monkeypatch.setattr("gradatim.scoring.scorers.bert_fast.scoring.COUNTED_SENTENCES", 250)
    sentences = list(map(" ".join, np.random.default_rng(0).choice(list("abcdefg"), (400, 4))))
    settings = kind(model=model_folder(), precision="float32", **options)
    whole = score(settings, source=sentences)
    assert whole["difficulty"].is_finite().all() and whole["difficulty"].n_unique() > 300
    assert score(settings, shards=3, source=sentences).equals(whole)
