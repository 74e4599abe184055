"""Each loss against its equation, and where each term sends gradient."""

import math

import numpy as np
import pytest
import torch
import toy
from torch import nn

from sketchsmith.evaluation import pixels
from sketchsmith.inference import canvas
from sketchsmith.networks.backbone import load_backbone
from sketchsmith.networks.generator import RGB, Generator
from sketchsmith.recipes.options import METHODS
from sketchsmith.training.image_pool import ImagePool
from sketchsmith.training.losses import LossConfig
from sketchsmith.training.losses import similarity as losses
from sketchsmith.training.recipe import resolve
from sketchsmith.training.term_schedule import independent_parts, terms_for
from sketchsmith.training.trainer import Trainer
from sketchsmith.training.translations import Translations


class Affine(Generator):
    def __init__(self, gain, offset):
        super().__init__()
        self.gain, self.offset, self.calls = gain, offset, 0

    def forward(self, image):
        self.calls += 1
        return self.gain * image + self.offset


class MeanScore(nn.Module):
    def forward(self, view):
        return [view.with_context(view.image).mean(1)]


def batch_of(a, b):
    return {"a": toy.crops(a), "b": toy.crops(b)}


def by_hand(with_identity=(), **options):
    """real_a 0.2, real_b -0.4, so syn_b 0.5, syn_a -0.2, cyc_a 0.25, cyc_b -0.3, idt_a 0.1, idt_b -0.7."""
    generators, discriminators = {"b": Affine(2, 0.1), "a": Affine(0.5, 0)}, dict.fromkeys("ab", MeanScore())
    batch = batch_of(torch.full((1, 3, 16, 16), 0.2), torch.full((1, 3, 16, 16), -0.4))
    return Translations(batch, generators, discriminators, with_identity=with_identity, **options)


def loss(step, name, domain, **config):
    return LossConfig(**config).build(name, domain)(step)


def passes_of(terms):
    step = by_hand()
    for name, domain, _ in terms:
        loss(step, name, domain)
    return sum(generator.calls for generator in step.generators.values())


@pytest.mark.parametrize(
    ("term", "domain", "expected"),
    [
        ("cycle", "a", 0.05),
        ("cycle", "b", 0.1),
        ("synthesized", "a", 0.4),
        ("synthesized", "b", 0.9),
        ("cyclic_synthesized", "a", 0.45),
        ("cyclic_synthesized", "b", 0.8),
        ("identity", "a", 0.1),
        ("identity", "b", 0.3),
        ("adversarial", "a", 1.2**2),
        ("adversarial", "b", 0.5**2),
        # Flat pictures leave only the luminance factor, here of 0.75 and 0.3 on a scale of 0 to 1.
        ("ssim", "b", 1 - (2 * 0.75 * 0.3 + 1e-4) / (0.75**2 + 0.3**2 + 1e-4)),
    ],
)
def test_term_equals_its_equation(term, domain, expected):
    assert loss(by_hand(), term, domain).item() == pytest.approx(
        expected, abs=2e-4 if term == "ssim" else 1e-6
    )


def test_discriminator_losses_equal_their_equations():
    def value(step, **config):
        term = LossConfig(**config).build("adversarial", "b")
        return term.discriminator_loss(step, step.view("syn", "b")).item()

    def sigmoid(score):
        return 1 / (1 + math.exp(-score))

    assert value(by_hand()) == pytest.approx(1.4**2 + 0.5**2)
    logistic = {"adversarial_kind": "cross-entropy"}
    assert value(by_hand(), **logistic) == pytest.approx(
        -math.log(sigmoid(-0.4)) - math.log(1 - sigmoid(0.5))
    )
    assert loss(by_hand(), "adversarial", "b", **logistic).item() == pytest.approx(-math.log(sigmoid(0.5)))
    # Seeing the input as well, the scores are the means of (-0.4, 0.2) and of (0.5, 0.2).
    assert value(by_hand(discriminator_sees_input=True)) == pytest.approx(1.1**2 + 0.35**2)


def test_perceptual_loss_is_the_mean_squared_distance_of_unit_vectors():
    east, north = torch.tensor([1.0, 0]).view(1, 2, 1, 1), torch.tensor([0, 1.0]).view(1, 2, 1, 1)
    assert losses.perceptual([east, east], [north, -east]).item() == pytest.approx((2 + 4) / 2)


def test_the_colour_loss_sees_hue_and_not_brightness():
    grey, tint = torch.zeros(1, 3, 1, 1), torch.tensor([0.3, 0, 0]).view(1, 3, 1, 1)
    colour = LossConfig().build("colour", "b").distance
    assert colour(grey + 0.5, grey) == 0
    assert colour(grey + 0.5 + tint, grey).item() == pytest.approx((0.2 + 0.1 + 0.1) / 3)


def test_ssim_loss_agrees_with_the_metric():
    random = np.random.default_rng(0)
    first = toy.pair(0, 40, 56)[1]
    second = np.clip(first + random.normal(0, 20, first.shape), 0, 255).astype(np.uint8)
    planes = [torch.from_numpy(canvas.to_nchw(picture[None])) for picture in (first, second)]
    assert losses.ssim(*planes).item() == pytest.approx(pixels.ssim(first / 255, second / 255), abs=1e-4)


@pytest.mark.parametrize(
    ("method", "passes"), [("gan", 1), ("pix2pix", 1), ("csgan", 4), ("ps2gan", 4), ("cyclegan", 6)]
)
def test_only_the_pictures_that_the_weights_need_are_generated(method, passes):
    settings = resolve({"method": method, "preset": "paper"}).losses
    assert passes_of(terms_for(settings, "ba" if settings.both_directions else "b", True)) == passes


def real_step(backbone, **loss_settings):
    settings = toy.small(losses=loss_settings, networks={"backbone": str(backbone)})
    settings["optimizer"] = {"bfloat16": False}
    recipe = resolve(settings)
    trainer = Trainer(recipe, {"a": RGB, "b": RGB}, load_backbone(str(backbone)), torch.device("cpu"))
    batch = batch_of(*(torch.from_numpy(canvas.to_nchw(picture[None])) for picture in toy.pair(0)))
    return trainer, Translations(batch, trainer.generators, trainer.discriminators, trainer.backbone)


def with_gradient(networks):
    return {
        name
        for name, network in networks.items()
        if any(weight.grad is not None and weight.grad.any() for weight in network.parameters())
    }


@pytest.mark.parametrize(
    ("term", "stopped", "reached"),
    [
        ("synthesized", False, {"g_ab"}),
        ("identity", False, {"g_ab"}),
        ("ssim", False, {"g_ab"}),
        ("perceptual", False, {"g_ab"}),
        ("cycle", False, {"g_ab", "g_ba"}),
        ("cyclic_synthesized", False, {"g_ab", "g_ba"}),
        ("cyclic_synthesized", True, {"g_ab"}),
    ],
)
def test_where_each_term_sends_gradient(backbone, term, stopped, reached):
    trainer, step = real_step(backbone, stop_gradient_at_cycled=stopped)
    trainer.recipe.losses.build(term, "b")(step).backward()
    assert with_gradient(trainer.networks) == reached
    assert all(weight.grad is None for weight in trainer.backbone.parameters())


def test_each_phase_of_a_step_sends_gradient_to_its_own_networks(backbone):
    trainer, step = real_step(backbone)
    seen = {}
    trainer.before_update = lambda group: seen.update({group: with_gradient(trainer.networks)})
    trainer.step(step.batch, 0, 0.5)
    assert seen == {"generators": {"g_ab", "g_ba"}, "discriminators": {"d_a", "d_b"}}


def test_the_pool_fills_and_then_returns_old_pictures_half_the_time():
    pool, random = ImagePool(50), np.random.default_rng(0)
    batches = torch.arange(1050.0).view(-1, 2, 1, 1, 1)
    returned = [pool.exchange(batch, torch.tensor(pool.choose(2, random))) for batch in batches]
    numbers = torch.cat(returned).flatten().numpy()
    assert (numbers[:50] == np.arange(50)).all()
    assert 0.45 < (numbers[50:] < np.arange(50, 1050)).mean() < 0.55
    assert sorted([*numbers[50:], *pool.kept.flatten().tolist()]) == list(range(1050))


def test_contrast_and_texture_forgive_detail_that_is_out_of_place_but_not_its_absence():
    stripes = (torch.arange(32) % 2 * 1.0 - 0.5).expand(1, 3, 32, 32)
    moved, flat = stripes.roll(1, 3), torch.zeros_like(stripes)
    assert losses.contrast(moved, stripes) < 1e-3
    assert losses.contrast(flat, stripes).item() == pytest.approx(0.5, abs=0.01)
    assert losses.texture([moved] * 3, [stripes] * 3) == 0 < losses.perceptual([moved], [stripes])
    assert losses.texture([flat + 0.5] * 3, [stripes] * 3).item() == pytest.approx(3 * 0.5**2)


def test_a_step_in_the_main_direction_alone_keeps_the_input_tied_to_the_output():
    def names(**settings):
        return {f"{name}_{domain}" for name, domain, _ in terms_for(LossConfig(**settings), ("b",), True)}

    assert names(cycle=10, identity=5) == {"adversarial_b", "cycle_a"}
    assert names(cycle=10, synthesized=10) == {"adversarial_b", "synthesized_b"}
    assert names(identity=5, both_directions=False) == {"adversarial_b", "identity_b"}


def test_generating_with_the_identity_gives_the_same_pictures_in_one_pass():
    apart, together = by_hand(), by_hand(with_identity="b")
    for kind in ("syn", "idt"):
        assert torch.equal(together.view(kind, "b").image, apart.view(kind, "b").image)
    assert together.generators["b"].calls == 1


@pytest.mark.parametrize("method", METHODS)
def test_the_terms_are_split_only_where_they_share_no_pass(method):
    weights = {"perceptual": 0, "texture": 0, "patch_nce": 0, "self_similarity": 0}
    settings = resolve({"method": method, "losses": weights}).losses
    terms = terms_for(settings, "ba" if settings.both_directions else "b", adversarial=True)

    parts = independent_parts(terms)
    assert sorted(term for part in parts for term in part) == sorted(terms)
    assert sum(map(passes_of, parts)) == passes_of(terms)
    assert len(parts) == (2 if settings.both_directions and not settings.cyclic_synthesized else 1)
