import copy

import numpy as np
import pytest
import torch

from gradatim.train.engine.budget import Budget
from gradatim.train.engine.optimisers import (
    optimisers_for,
    orthogonalised,
    orthogonalised_in_blocks,
)
from gradatim.train.engine.schedules import rate_factor
from gradatim.train.settings import TrainSettings


@pytest.mark.parametrize("shape", [(3, 16, 48), (3, 48, 16)])
def test_orthogonalising_comes_near_the_polar_factor(shape):
    torch.manual_seed(0)
    matrices = 1e-4 * torch.randn(shape)
    left, _, right = torch.linalg.svd(matrices, full_matrices=False)
    assert torch.linalg.matrix_norm(orthogonalised(matrices) - left @ right, ord=2).max() < 0.3
    assert orthogonalised(torch.zeros(shape)).equal(torch.zeros(shape))


def test_blocks_are_orthogonalised_apart_and_keep_the_updates_size():
    torch.manual_seed(0)
    matrices = torch.randn(2, 16, 64)
    found = orthogonalised_in_blocks(matrices, 8)
    torch.testing.assert_close(found[:, :, 8:16], orthogonalised(matrices[:, :, 8:16]) / 2)
    assert found[0].norm() == pytest.approx(16**0.5, rel=0.2)
    assert orthogonalised_in_blocks(matrices, 7).equal(orthogonalised(matrices))


def test_muons_steps_against_a_written_out_reference():
    """In NumPy and float64, with the three polynomials applied to the singular values."""
    torch.manual_seed(0)
    layers = torch.nn.ModuleList(
        torch.nn.Linear(*shape, bias=False) for shape in [(4, 8), (4, 8), (8, 4)]
    )
    settings = TrainSettings(learning_rate=0.1, momentum=0.8, weight_decay=0.5)
    muon, _ = optimisers_for(layers, settings, torch.float32)
    expected = [layer.weight.detach().double().numpy() for layer in layers]
    momenta = [np.zeros_like(each) for each in expected]
    for rate in (0.1, 0.05, 0.02):
        for layer, weight, momentum in zip(layers, expected, momenta, strict=True):
            layer.weight.grad = torch.randn_like(layer.weight)
            gradient = layer.weight.grad.double().numpy()
            momentum[:] = 0.8 * momentum + 0.2 * gradient
            left, values, right = np.linalg.svd(
                0.2 * gradient + 0.8 * momentum, full_matrices=False
            )
            values /= (values**4).sum() ** 0.25
            for a, b, c in [
                (7.6418, -21.4912, 15.4818),
                (3.1998, -2.3559, 0.4799),
                (2.2179, -1.573, 0.3971),
            ]:
                values = a * values + b * values**3 + c * values**5
            scale = 2**0.5 if weight.shape == (8, 4) else 1
            weight[:] = (1 - 0.5 * rate) * weight - rate * scale * (left * values) @ right
        muon.step(rate / 0.1)
    for layer, weight in zip(layers, expected, strict=True):
        assert layer.weight.detach().numpy() == pytest.approx(weight, abs=1e-4)


@pytest.mark.parametrize("name", ["adam", "amsgrad"])
def test_adam_equals_pytorchs(name):
    torch.manual_seed(0)
    ours = torch.nn.Linear(4, 3)
    theirs = copy.deepcopy(ours)
    settings = TrainSettings(optimiser=name, learning_rate=0.2, adam_beta2=0.5, adam_epsilon=1e-3)
    (optimiser,) = optimisers_for(ours, settings, torch.float32)
    plain = torch.optim.AdamW(theirs.parameters(), 0.1, (0.9, 0.5), 1e-3, 0.01, name == "amsgrad")
    for inputs in torch.randn(8, 4):
        for layer in (ours, theirs):
            layer(inputs).square().sum().backward()
        optimiser.step(0.5)
        plain.step()
        plain.zero_grad()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())


@pytest.mark.parametrize(
    "options, expected",
    [
        ({"warmup": 0.25, "decay": 0.5}, [0.5, 1, 1, 1, 1, 0.75, 0.5, 0.25]),
        ({"schedule": "cosine", "decay": 0.5}, [1, 1, 1, 1, 1, 0.8536, 0.5, 0.1464]),
        ({"schedule": "constant", "warmup": 0}, [1] * 8),
        (
            {"schedule": "noam", "warmup_steps": 2},
            [0.5, 1, 0.8165, 0.7071, 0.6325, 0.5774, 0.5345, 0.5],
        ),
    ],
)
def test_schedules(options, expected):
    factors = [rate_factor(step, 8, TrainSettings(**options)) for step in range(8)]
    assert factors == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    "options, steps, batch, dropout",
    [
        ({"steps": 20}, 20, 1000, 0),
        ({"steps": 20, "accumulation": 3}, 20, 3000, 0.1),
        ({"steps": None, "epochs": 2.55}, 26, 1000, 0),
        ({"steps": 5000, "epochs": 30}, 300, 1000, 0.2),
        (
            {
                "steps": None,
                "epochs": 30,
                "batch_tokens": None,
                "batch_sentences": 50,
                "dropout": 0,
            },
            600,
            50,
            0,
        ),
    ],
)
def test_budgets_on_a_corpus_of_1000_pairs(options, steps, batch, dropout):
    budget = Budget.of(TrainSettings(**options), pairs=1000, tokens=10_000)
    assert (budget.steps, budget.batch, budget.dropout) == (steps, batch, dropout)
