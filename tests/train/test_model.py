import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional

from gradatim.scoring.curriculum.sentences import Sentences
from gradatim.scoring.curriculum.vocabulary import BOS, EOS, PAD
from gradatim.scoring.hardware.selection import Hardware
from gradatim.train.data.packing import pack
from gradatim.train.data.sampled_softmax import Shortlister
from gradatim.train.decoding.teacher_forcing import teacher_force
from gradatim.train.decoding.test_set import positional_accuracy
from gradatim.train.engine import loss
from gradatim.train.models import build_model
from gradatim.train.models.dropout import Dropout
from gradatim.train.settings import TrainSettings

CPU = torch.device("cpu")

pieces = st.lists(st.integers(4, 11), max_size=70)


@pytest.mark.parametrize("share, fixed_shape", [(False, False), (True, False), (True, True)])
@given(pairs=st.lists(st.tuples(pieces, pieces), min_size=1, max_size=40))
def test_packing_keeps_every_pair_whole(pairs, share, fixed_shape):
    batch = pack(*map(Sentences.from_lists, zip(*pairs, strict=True)), CPU, share, fixed_shape)
    for owner, (source, target) in enumerate(pairs, 1):
        for rows, expected in ((batch.source, [*source, EOS]), (batch.target, [BOS, *target])):
            assert rows.tokens[rows.owners == owner].tolist() == expected
            assert rows.positions[rows.owners == owner].tolist() == list(range(len(expected)))
        assert (batch.source.owners == owner).any(1).equal((batch.target.owners == owner).any(1))
    labels = [piece for _, target in pairs for piece in [*target, EOS]]
    assert batch.labels.tolist() == labels + [PAD] * fixed_shape * (len(batch.labels) - len(labels))


def test_pairs_in_one_row_do_not_see_each_other(model, packed):
    pairs = [
        (torch.randint(4, 12, (n % 9,)).tolist(), torch.randint(4, 12, (n % 7,)).tolist())
        for n in range(50)
    ]
    together = packed(*zip(*pairs, strict=True))
    assert (1 < len(together.source.tokens) < len(pairs)) == model.shares_rows
    alone = torch.cat([model(packed([source], [target])) for source, target in pairs])
    torch.testing.assert_close(model(together), alone, atol=1e-4, rtol=1e-4)


def test_a_state_sees_the_source_and_its_order_but_not_the_future(model, packed):
    states = model(packed([[4, 5]], [[6, 7, 8]]))
    other_ending = model(packed([[4, 5]], [[6, 7, 9]]))
    torch.testing.assert_close(states[:3], other_ending[:3])
    assert not torch.allclose(states[3], other_ending[3], atol=1e-3)
    assert not torch.allclose(states[0], model(packed([[5, 4]], [[6, 7, 8]]))[0], atol=1e-3)


def test_the_classic_model_equals_pytorchs_transformer():
    torch.manual_seed(0)
    settings = TrainSettings("classic", "post", 1, 1, width=8, ffn_width=12, heads=2)
    ours = build_model(settings, (12,))
    for parameter in ours.parameters():
        torch.nn.init.normal_(parameter, std=0.5)
    encoder = torch.nn.TransformerEncoderLayer(8, 2, 12, dropout=0, batch_first=True)
    decoder = torch.nn.TransformerDecoderLayer(8, 2, 12, dropout=0, batch_first=True)
    for theirs, (layer,) in ((encoder, ours.encoder), (decoder, ours.decoder)):
        theirs.linear1, theirs.linear2 = layer.feed_forward.up, layer.feed_forward.down
        theirs.norm1, theirs.norm2 = layer.around_attention.norm, layer.around_feed_forward.norm
    decoder.norm2, decoder.norm3 = layer.around_source.norm, decoder.norm2
    for theirs, attention in (
        (encoder.self_attn, ours.encoder[0].attention),
        (decoder.self_attn, layer.attention),
        (decoder.multihead_attn, layer.source_attention),
    ):
        parts = attention.query, attention.key, attention.value
        theirs.in_proj_weight.data = torch.cat([part.weight for part in parts])
        theirs.in_proj_bias.data = torch.cat([part.bias for part in parts])
        theirs.out_proj = attention.output

    def embedded(tokens):
        waves = [
            [(np.cos if n % 2 else np.sin)(place / 10_000 ** (n // 2 * 2 / 8)) for n in range(8)]
            for place in range(len(tokens))
        ]
        return (ours.embedding.weight[tokens] * 8**0.5 + torch.tensor(waves).float())[None]

    source, future = embedded([4, 5, 6, EOS]), torch.ones(3, 3, dtype=torch.bool).triu(1)
    batch = ours.batch(Sentences.from_lists([[4, 5, 6]]), Sentences.from_lists([[7, 8]]))
    expected = decoder(embedded([BOS, 7, 8]), encoder(source), future)[0]
    torch.testing.assert_close(ours(batch), expected, atol=1e-4, rtol=1e-4)
    _, weights = encoder.self_attn(source, source, source, average_attn_weights=False)
    torch.testing.assert_close(ours.attention(batch)["encoder"], weights, atol=1e-4, rtol=1e-4)


def test_forced_costs_and_accuracy(model, packed):
    sources, targets = [[4, 5], [6], [7, 8, 9]], [[9, 8, 7, 6], [], [5]]
    found = teacher_force(model, *map(Sentences.from_lists, (sources, targets)), Hardware(CPU))
    for row, (source, target) in enumerate(zip(sources, targets, strict=True)):
        logits, labels = (
            model.logits(model(packed([source], [target]))),
            torch.tensor([*target, EOS]),
        )
        cost = functional.cross_entropy(logits, labels, reduction="sum").item()
        assert found.costs[row] == pytest.approx(cost, abs=1e-3)
        assert found.correct[row] == (logits.argmax(1) == labels).sum()
    assert model.training
    assert model.attention(packed(sources[:1], targets[:1]))["source"].shape[2:] == (5, 3)


def test_accuracy_place_by_place():
    references = Sentences.from_lists([[4, 5, 6], [7]])
    assert positional_accuracy([[4, 6], [8]], references) == 2 / 6


@pytest.mark.parametrize("smoothing", [0.0, 0.1])
def test_the_loss_and_its_gradients_equal_pytorchs(monkeypatch, smoothing):
    monkeypatch.setitem(loss.BLOCK_LOGITS, "cpu", 7 * 20)
    torch.manual_seed(0)
    inputs = [torch.randn(shape, requires_grad=True) for shape in [(30, 8), (20, 8), (20,)]]
    labels = torch.randint(20, (30,))
    ours = loss.projected_cross_entropy(*inputs, loss.Labels(labels), smoothing) / 30
    theirs = functional.cross_entropy(functional.linear(*inputs), labels, label_smoothing=smoothing)
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(
        torch.autograd.grad(ours, inputs), torch.autograd.grad(theirs, inputs)
    )


def test_a_shortlist_holds_the_labels_and_estimates_the_denominator_without_bias():
    random = np.random.default_rng(0)
    shortlister = Shortlister(
        Sentences.from_lists([random.zipf(1.5, 500) % 200]), 200, negatives=40
    )
    logits, labels = torch.linspace(0, 2, 200)[:, None], torch.tensor([150, 9, EOS])
    sums, sizes = [], []
    for _ in range(500):
        shortlist = shortlister.draw(Sentences.from_lists([[150, 9]]), random, CPU)
        some, bias, (places, *_) = shortlist.narrow(logits, None, loss.Labels(labels))
        assert some[places].equal(logits[labels]) and not bias[places].any()
        sums.append((some[:, 0] + bias).exp().sum().item())
        sizes.append(len(some))
    assert np.mean(sums) == pytest.approx(logits.exp().sum().item(), rel=0.03)
    assert 30 < np.mean(sizes) < 45


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_dropout_drops_its_share_follows_the_seed_and_keeps_the_mean(dtype):
    dropout, ones = Dropout(0.2), torch.ones(333, 601, dtype=dtype, requires_grad=True)
    torch.manual_seed(1)
    first, second = dropout(ones), dropout(ones)
    assert first.unique().tolist() == [0, 1.25]
    assert (first == 0).double().mean() == pytest.approx(0.2, abs=0.003)
    assert ((first == 0) & (second == 0)).double().mean() == pytest.approx(0.04, abs=0.002)
    assert torch.autograd.grad(first.sum(), ones)[0].equal(first)
    torch.manual_seed(1)
    assert dropout(ones).equal(first) and dropout.eval()(ones).equal(ones)


def test_bigram_dropout_drops_whole_rows_in_training_only():
    settings = TrainSettings(width=8, heads=2, bigrams=31, bigram_dropout=0.25)
    model, tokens = build_model(settings, (12,)), torch.randint(4, 12, (50, 80))
    torch.nn.init.zeros_(model.embedding.weight)
    torch.nn.init.constant_(model.bigrams.weight, 0.75)
    states, _ = model.place(tokens, torch.arange(80), model.embedding)
    assert states.flatten(0, 1).unique(dim=0).tolist() == [[0] * 8, [4] * 8]
    assert (states == 0).double().mean() == pytest.approx(0.25, abs=0.03)
    assert model.eval().place(tokens, torch.arange(80), model.embedding)[0].unique().tolist() == [3]


def test_the_shortcut_hands_the_decoder_the_source_pieces():
    model = build_model(TrainSettings(width=8, heads=2, shortcut=True), (12,))
    torch.nn.init.zeros_(model.decoder[1].source_attention.value.weight)
    tokens = torch.tensor([[4, 9, EOS]])
    _, values = model.encode(tokens, torch.arange(3), torch.zeros(()))[1]
    rows = model.embedding.weight[tokens[0]]
    centred = rows - rows.mean(1, keepdim=True)
    expected = centred / centred.square().mean(1, keepdim=True).sqrt()
    torch.testing.assert_close(values[0].transpose(0, 1).flatten(1), expected, atol=1e-3, rtol=0)
