import string

import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from gradatim.scoring.errors import InputError
from gradatim.scoring.models.pretrained.base import Window
from gradatim.scoring.models.pretrained.causal import TREE_MODELS, CausalNetwork
from gradatim.scoring.models.pretrained.loading import NetworkOptions
from gradatim.scoring.models.pretrained.prefix_trees import prefix_trees
from gradatim.scoring.scorers.causal import Causal

PIECES = ["<|endoftext|>", *string.ascii_lowercase, *"<|>Ġ"]


def saved(folder, config):
    torch.manual_seed(0)
    model = transformers.AutoModelForCausalLM.from_config(config).eval()
    model.save_pretrained(folder)
    transformers.GPT2Tokenizer({piece: n for n, piece in enumerate(PIECES)}, []).save_pretrained(
        folder
    )
    return model


@torch.inference_mode()
def test_scores_are_the_models_own_loss_and_long_sentences_are_whole(score, tmp_path, cramp):
    sizes = {"n_embd": 16, "n_layer": 1, "n_head": 2, "n_positions": 8, "initializer_range": 0.5}
    model = saved(tmp_path / "lm", transformers.GPT2Config(vocab_size=len(PIECES), **sizes))

    def cost(given, scored):
        pieces = torch.tensor([[PIECES.index(piece) for piece in [*given, *scored]]])
        labels = pieces.clone()
        labels[0, : len(given)] = -100
        return model(pieces, labels=labels).loss.item() * len(scored)

    settings = Causal(model=str(tmp_path / "lm"), precision="float32")
    refused = cramp(transformers.GPT2Model, most_rows=2)
    table = score(settings, source=["oui", "non", "ici", "a", "abcdefghij", ""])
    start = PIECES[:1]
    expected = [cost(start, "oui"), cost(start, "non"), cost(start, "ici"), cost(start, "a")]
    expected += [cost(start, "abcdefg") + cost("defg", "hij"), 0]
    assert table["difficulty"].to_list() == pytest.approx(expected, abs=1e-3)
    assert refused == [3]


@pytest.mark.parametrize(
    "kind, more, shares",
    [
        *((kind, {}, True) for kind in TREE_MODELS),
        ("qwen2", {"use_sliding_window": True, "sliding_window": 2, "max_window_layers": 0}, False),
        ("bloom", {}, False),  # it has no positions to be given
    ],
)
@torch.inference_mode()
def test_sharing_first_pieces_changes_no_score(tmp_path, monkeypatch, kind, more, shares):
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "intermediate_size": 16}
    sizes |= {"num_attention_heads": 2, "num_key_value_heads": 2, "initializer_range": 0.5}
    config = transformers.AutoConfig.for_model(kind, vocab_size=len(PIECES), **sizes, **more)
    model = saved(tmp_path, config)
    sentences = ["chat", "chaton", "chien", "chat", "cha", "a", "chatons", "abricotiers", "zut"]
    rows = [torch.tensor([[0, *map(PIECES.index, text)]]) for text in sentences]
    expected = [model(row, labels=row).loss.item() * (row.shape[1] - 1) for row in rows]

    monkeypatch.setattr("gradatim.scoring.models.pretrained.causal.TREE_PIECES", 12)
    network, fed = CausalNetwork(NetworkOptions(str(tmp_path), "cpu", "float32")), []
    network.model.get_input_embeddings().register_forward_pre_hook(
        lambda _, inputs: fed.append(len(inputs[0]))
    )
    assert network.score(sentences) == pytest.approx(expected, abs=1e-3)
    assert fed == [2 if shares else len(sentences)]


@given(
    st.lists(st.lists(st.integers(1, 3), min_size=1, max_size=6), max_size=20), st.integers(0, 15)
)
def test_each_scored_piece_sees_just_the_pieces_before_it(sentences, most):
    windows = [Window(0, [0, *each], range(1, len(each) + 1)) for each in sentences]
    found = {}
    for tree in prefix_trees(windows, most):
        for place, answer, cost in tree.targets:
            seen = [each for each in range(place + 1) if place < tree.ends[each]]
            assert [tree.depths[each] for each in seen] == list(range(len(seen)))
            found[cost] = [*(tree.pieces[each] for each in seen), answer]
    expected = [window.pieces[: place + 1] for window in windows for place in window.scored]
    assert found == dict(enumerate(expected))


def test_a_model_that_sees_ahead_is_refused(score, tmp_path):
    sizes = {
        "hidden_size": 16,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "initializer_range": 0.5,
    }
    saved(tmp_path / "lm", transformers.BertConfig(vocab_size=len(PIECES), **sizes))
    with pytest.raises(InputError, match="not a causal language model"):
        score(Causal(model=str(tmp_path / "lm")), source=["oui"])
