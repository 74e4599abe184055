"""The baseline: a `paper` step in plain eager float32 torch.nn, with no part of our training step in it."""

import itertools
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from sketchsmith.networks import build_discriminator, build_generator
from sketchsmith.networks.generator import RGB
from sketchsmith.training.recipe import Recipe

Step = Callable[[Tensor, Tensor], None]


def plain_step(recipe: Recipe, device: torch.device) -> Step:
    return _two_way(recipe, device) if recipe.losses.both_directions else _pix2pix(recipe, device)


def _adam(*networks: torch.nn.Module) -> torch.optim.Optimizer:
    return torch.optim.Adam(itertools.chain(*(one.parameters() for one in networks)), 2e-4, (0.5, 0.999))


def _optimizer_step(optimizer: torch.optim.Optimizer, *losses: Callable[[], Tensor]) -> None:
    optimizer.zero_grad()
    for loss in losses:
        loss().backward()
    optimizer.step()


def _two_way(recipe: Recipe, device: torch.device) -> Step:
    g_ab, g_ba = (build_generator(recipe.networks, recipe.data.size, RGB).to(device) for _ in range(2))
    d_a, d_b = (build_discriminator(recipe.networks, 3, 0).layers.to(device) for _ in range(2))
    optimizer_g, optimizer_d, weights, l1 = (
        _adam(g_ab, g_ba),
        _adam(d_a, d_b),
        recipe.losses,
        functional.l1_loss,
    )

    def gan_loss(network: torch.nn.Module, image: Tensor, label: float) -> Tensor:
        return (network(image) - label).square().mean()

    def step(real_a: Tensor, real_b: Tensor) -> None:
        syn_b, syn_a = g_ab(real_a), g_ba(real_b)
        cyc_a, cyc_b = g_ba(syn_b), g_ab(syn_a)

        def objective() -> Tensor:
            total = gan_loss(d_a, syn_a, 1) + gan_loss(d_b, syn_b, 1)
            total += weights.cycle * (l1(cyc_a, real_a) + l1(cyc_b, real_b))
            if weights.identity:
                total += weights.identity * (l1(g_ba(real_a), real_a) + l1(g_ab(real_b), real_b))
            if weights.cyclic_synthesized:
                total += weights.cyclic_synthesized * (l1(cyc_a, syn_a) + l1(cyc_b, syn_b))
            return total

        d_a.requires_grad_(False), d_b.requires_grad_(False)
        _optimizer_step(optimizer_g, objective)
        d_a.requires_grad_(True), d_b.requires_grad_(True)
        _optimizer_step(
            optimizer_d,
            lambda: (gan_loss(d_a, real_a, 1) + gan_loss(d_a, syn_a.detach(), 0)) / 2,
            lambda: (gan_loss(d_b, real_b, 1) + gan_loss(d_b, syn_b.detach(), 0)) / 2,
        )

    return step


def _pix2pix(recipe: Recipe, device: torch.device) -> Step:
    g_ab = build_generator(recipe.networks, recipe.data.size, RGB).to(device)
    d_b = build_discriminator(recipe.networks, 3, 3).layers.to(device)
    optimizer_g, optimizer_d = _adam(g_ab), _adam(d_b)

    def step(real_a: Tensor, real_b: Tensor) -> None:
        def gan_loss(image: Tensor, label: float) -> Tensor:
            scores = d_b(torch.cat([image, real_a], 1))
            return functional.binary_cross_entropy_with_logits(scores, torch.full_like(scores, label))

        syn_b = g_ab(real_a)
        d_b.requires_grad_(True)
        _optimizer_step(optimizer_d, lambda: (gan_loss(real_b, 1) + gan_loss(syn_b.detach(), 0)) / 2)
        d_b.requires_grad_(False)
        _optimizer_step(optimizer_g, lambda: gan_loss(syn_b, 1) + 100 * functional.l1_loss(syn_b, real_b))

    return step
