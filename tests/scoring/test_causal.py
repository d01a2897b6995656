import string

import pytest
import torch
import transformers

from gradatim.scoring.errors import InputError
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
