import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional

from scoring.curriculum.shard_folder import BOS, EOS
from train import loss
from train.optimisers import orthogonalised, rate_factor
from train.settings import TrainSettings

pieces = st.lists(st.integers(4, 11), max_size=70)


@given(pairs=st.lists(st.tuples(pieces, pieces), min_size=1, max_size=40))
def test_packing_keeps_every_pair_whole(packed, pairs):
    batch = packed(*zip(*pairs, strict=True))
    for owner, (source, target) in enumerate(pairs, 1):
        for rows, expected in ((batch.source, [*source, EOS]), (batch.target, [BOS, *target])):
            assert rows.tokens[rows.owners == owner].tolist() == expected
            assert rows.positions[rows.owners == owner].tolist() == list(range(len(expected)))
        assert (batch.source.owners == owner).any(1).equal((batch.target.owners == owner).any(1))
    assert batch.labels.tolist() == [piece for _, target in pairs for piece in [*target, EOS]]


def test_pairs_in_one_row_do_not_see_each_other(model, packed):
    pairs = [
        (torch.randint(4, 12, (n % 9,)).tolist(), torch.randint(4, 12, (n % 7,)).tolist())
        for n in range(50)
    ]
    together = packed(*zip(*pairs, strict=True))
    assert 1 < len(together.source.tokens) < len(pairs)
    alone = torch.cat([model(packed([source], [target])) for source, target in pairs])
    torch.testing.assert_close(model(together), alone, atol=1e-4, rtol=1e-4)


def test_a_state_sees_the_source_and_its_order_but_not_the_future(model, packed):
    states = model(packed([[4, 5]], [[6, 7, 8]]))
    other_ending = model(packed([[4, 5]], [[6, 7, 9]]))
    torch.testing.assert_close(states[:3], other_ending[:3])
    assert not torch.allclose(states[3], other_ending[3], atol=1e-3)
    assert not torch.allclose(states[0], model(packed([[5, 4]], [[6, 7, 8]]))[0], atol=1e-3)


@pytest.mark.parametrize("smoothing", [0.0, 0.1])
def test_the_loss_and_its_gradients_equal_pytorchs(monkeypatch, smoothing):
    monkeypatch.setitem(loss.BLOCK_LOGITS, "cpu", 7 * 20)
    torch.manual_seed(0)
    inputs = torch.randn(30, 8, requires_grad=True), (3 * torch.randn(20, 8)).requires_grad_()
    labels = torch.randint(20, (30,))
    ours = loss.projected_cross_entropy(*inputs, labels, smoothing) / 5
    theirs = (
        functional.cross_entropy(
            inputs[0] @ inputs[1].T, labels, label_smoothing=smoothing, reduction="sum"
        )
        / 5
    )
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(
        torch.autograd.grad(ours, inputs), torch.autograd.grad(theirs, inputs)
    )


@pytest.mark.parametrize("shape", [(3, 16, 48), (3, 48, 16)])
def test_orthogonalising_comes_near_the_polar_factor(shape):
    torch.manual_seed(0)
    matrices = 1e-4 * torch.randn(shape)
    left, _, right = torch.linalg.svd(matrices, full_matrices=False)
    assert torch.linalg.matrix_norm(orthogonalised(matrices) - left @ right, ord=2).max() < 0.3
    assert orthogonalised(torch.zeros(shape)).equal(torch.zeros(shape))


def test_the_schedule():
    settings = TrainSettings(steps=10, warmup=0.2, decay=0.5)
    assert [rate_factor(step, settings) for step in range(10)] == [
        0.5,
        1,
        1,
        1,
        1,
        1,
        0.8,
        0.6,
        0.4,
        0.2,
    ]
