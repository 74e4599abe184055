import copy
from functools import partial

import pytest
import torch
from torch import nn

from sketchsmith.kernels.optimizers import _ROUNDS, AdamW, Muon, RMSprop, orthogonalise
from sketchsmith.training.ema import Ema
from sketchsmith.training.optimizers import rate_factor
from sketchsmith.training.recipe import resolve


@pytest.mark.parametrize(
    ("method", "factors"),
    [("csgan", [1, 1, 0.5, 0]), ("dualgan", [1] * 4), ("ring-study", [1, 0.1, 0.1, 0.1])],
)
def test_the_published_schedules(method, factors):
    settings = resolve({"method": method, "preset": "paper"}).optimizer
    assert [rate_factor(settings, 0, epoch / 200) for epoch in (99, 100, 150, 200)] == pytest.approx(factors)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (AdamW, partial(torch.optim.AdamW, betas=(0.5, 0.9))),
        (RMSprop, partial(torch.optim.RMSprop, alpha=0.9)),
    ],
)
def test_the_updates_are_torchs_own_even_where_a_weight_misses_steps(ours, theirs):
    torch.manual_seed(0)
    expected = nn.Conv2d(4, 8, 3)
    found = copy.deepcopy(expected).to(memory_format=torch.channels_last)
    reference = theirs(expected.parameters(), 0.05, weight_decay=0.2)
    optimizer = ours(found.parameters(), 0.1, (0.5, 0.9), 0.2)
    optimizer.scale_rate(0.5)
    for step, image in enumerate(torch.randn(5, 1, 4, 6, 6)):
        for layer in (expected, found):
            layer.bias.requires_grad = step % 2 == 1
            layer(image).square().mean().backward()
        reference.step()
        reference.zero_grad()
        optimizer.step()
    torch.testing.assert_close(found.state_dict(), expected.state_dict())


def test_orthogonalising_evens_out_singular_values():
    torch.manual_seed(0)
    matrices = torch.randn(2, 16, 64) * torch.logspace(0, -1.5, 16)[:, None]
    values = torch.linalg.svdvals(orthogonalise(matrices))
    assert values.min() > 0.7 and values.max() < 1.3


@pytest.mark.parametrize("shape", [(192, 1728), (64, 16)])
@pytest.mark.parametrize("rank", [0, 1, 8, 300])
def test_orthogonalising_matches_the_plain_iteration_at_any_rank(shape, rank):
    torch.manual_seed(0)
    matrix = torch.randn(shape[0], rank) * torch.logspace(0, -4, rank) @ torch.randn(rank, shape[1]) * 1e-4
    left, values, right = torch.linalg.svd(matrix.double(), full_matrices=False)
    values /= (values.square().norm() + 1e-3 * values.square().sum() + 1e-24).sqrt()
    for first, third, fifth in _ROUNDS:
        values = first * values + third * values**3 + fifth * values**5
    plain = left * values @ right
    assert (orthogonalise(matrix[None])[0] - plain).norm() <= 0.01 * plain.norm()


@pytest.mark.parametrize("size", [1e-11, 1e-4, 1e6])
def test_orthogonalising_stays_bounded_at_any_size_of_gradient(size):
    torch.manual_seed(0)
    rank_one = torch.randn(4, 32, 1) @ torch.randn(4, 1, 288) * size
    largest = torch.linalg.svdvals(orthogonalise(rank_one))[:, 0]
    assert largest.min() > 0.7 and largest.max() < 1.3


def test_muon_steps_along_the_orthogonalised_nesterov_momentum():
    torch.manual_seed(0)
    kernel = nn.Parameter(torch.randn(8, 4, 3, 3))
    expected, velocity = kernel.detach().clone(), 0
    muon = Muon([kernel], rate=0.1, betas=(0.9, 0.99), weight_decay=0.5)
    for gradient in torch.randn(3, 8, 4, 3, 3):
        kernel.grad = gradient.clone()
        muon.step()
        velocity = 0.9 * velocity + gradient
        direction = orthogonalise((gradient + 0.9 * velocity).view(1, 8, 36)).view_as(kernel)
        expected = expected * (1 - 0.1 * 0.5) - 0.1 * 0.2 * 36**0.5 * direction
    torch.testing.assert_close(kernel.detach(), expected, atol=1e-3, rtol=0)


@pytest.mark.parametrize("steps", [400, 4000])
def test_the_ema_lags_by_a_twentieth_of_the_run_and_smooths_jitter(steps):
    layer = nn.Linear(2, 1, bias=False)
    ema = Ema(layer)
    for step in range(1, steps + 1):
        layer.weight.data[:] = torch.tensor([step / steps, (-1) ** step])
        ema.update(step)
    trend, jitter = ema.generator.weight[0].tolist()
    assert trend == pytest.approx(0.95, abs=0.01) and abs(jitter) < 0.05
