"""The faster CPU arithmetic against plain torch.nn."""

import copy

import numpy as np
import pytest
import torch
from torch import nn

from sketchsmith.kernels import frozen, layers
from sketchsmith.networks.backbone import load_backbone
from sketchsmith.networks.generator import RGB
from sketchsmith.networks.published import BatchNorm, PatchDiscriminator, ResnetGenerator, UnetGenerator
from sketchsmith.training.device_check import _random_batch
from sketchsmith.training.recipe import resolve
from sketchsmith.training.trainer import Trainer
from sketchsmith.utils.winograd import TILE, transforms

CPU, CHANNELS = torch.device("cpu"), {"a": RGB, "b": RGB}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def errors(plain, image, accelerate=layers.accelerate_every_layer):
    """Relative, of the output, of the input's gradient, and of all the weights' gradients."""
    fast = copy.deepcopy(plain).to(memory_format=torch.channels_last)
    accelerate(fast, {})
    assert fast.state_dict().keys() == plain.state_dict().keys()
    results = []
    for network, layout in ((plain, torch.contiguous_format), (fast, torch.channels_last)):
        given = image.clone(memory_format=layout).requires_grad_()
        output = network(given)
        torch.manual_seed(1)
        output.backward(torch.randn(output.shape, dtype=output.dtype))
        weights = [torch.zeros_like(one) if one.grad is None else one.grad for one in network.parameters()]
        results.append(
            [output.detach(), given.grad, *(torch.cat([w.flatten() for w in weights]) for _ in weights[:1])]
        )
    return [float((ours - theirs).norm() / theirs.norm()) for theirs, ours in zip(*results, strict=True)]


@pytest.mark.parametrize("taps", [3, 4])
def test_the_transforms_give_the_direct_sum(taps):
    random = np.random.default_rng(0)
    signal, weights = random.normal(size=TILE), random.normal(size=taps)
    inward, kernel, outward = transforms(taps)
    assert outward @ ((kernel @ weights) * (inward @ signal)) == pytest.approx(np.correlate(signal, weights))


@pytest.mark.parametrize("shape", [(1, 64, 64), (2, 17, 23), (3, 5, 6), (1, 70, 97)])
@pytest.mark.parametrize(
    "build",
    [
        lambda: nn.Conv2d(64, 48, 3, padding=1, padding_mode="reflect"),
        lambda: nn.Conv2d(64, 32, 4, padding=1),
        lambda: nn.Conv2d(64, 3, 7, padding=3, padding_mode="reflect"),
        lambda: nn.Conv2d(64, 1, 4, padding=1),
        lambda: nn.Conv2d(64, 16, 3, 2, 1),
        lambda: nn.Conv2d(64, 16, 4, 2, 1),
        lambda: nn.Conv2d(64, 16, 5, 2, 2),
        lambda: nn.ConvTranspose2d(64, 16, 3, 2, 1, 1),
        lambda: nn.ConvTranspose2d(64, 16, 4, 2, 1),
        lambda: nn.ConvTranspose2d(64, 16, 5, 2, 2, 1),
        lambda: nn.InstanceNorm2d(64, affine=True),
        lambda: BatchNorm(64),
    ],
)
def test_each_layer_matches_in_float32_at_any_size(build, shape):
    count, height, width = shape
    assert max(errors(build(), torch.randn(count, 64, height, width))) < 1e-4


def test_the_small_networks_wide_layers_match(monkeypatch):
    given, convolve = [], layers.winograd.convolve
    monkeypatch.setattr(layers.winograd, "convolve", lambda *call: given.append(call) or convolve(*call))
    network = nn.Sequential(nn.Conv2d(3, 64, 3, 2, 1), nn.Conv2d(64, 64, 3, padding=1))
    assert max(errors(network, torch.randn(4, 3, 18, 22), layers.accelerate)) < 1e-4
    assert len(given) == 1


@pytest.mark.parametrize("shape", [(1, 3, 112, 112), (2, 3, 45, 38), (1, 1, 8, 9)])
@pytest.mark.parametrize(
    ("dtype", "use_winograd", "limit"),
    [(torch.float32, True, 1e-4), (torch.float32, False, 1e-4), (torch.bfloat16, False, 0.02)],
)
def test_the_frozen_backbones_layers_match(backbone, shape, dtype, use_winograd, limit):
    if not frozen.is_supported(dtype):
        pytest.skip("needs oneDNN's kernels for this type")
    plain = load_backbone(str(backbone))
    fast = copy.deepcopy(plain).to(dtype, memory_format=torch.channels_last)
    layers.accelerate_frozen(fast, use_winograd)
    given = {}
    for name, layer in plain.named_modules():
        if isinstance(layer, nn.Conv2d):
            layer.register_forward_pre_hook(lambda _, inputs, name=name: given.update({name: inputs[0]}))
    plain(torch.rand(shape) * 2 - 1)
    assert len(given) == 15
    for name, features in list(given.items()):
        assert isinstance(fast.get_submodule(name).forward, frozen.FrozenConvolution)
        theirs, ours = (features.to(kind, copy=True).requires_grad_() for kind in (torch.float32, dtype))
        expected, found = plain.get_submodule(name)(theirs), fast.get_submodule(name)(ours)
        gradient = torch.randn(expected.shape)
        torch.autograd.backward([expected, found], [gradient, gradient.to(dtype)])
        assert (found - expected).norm() < limit * expected.norm()
        assert (ours.grad - theirs.grad).norm() < limit * theirs.grad.norm()


def test_winograd_is_never_handed_a_weight_that_threads_share():
    weight = nn.Conv2d(8, 8, 3).to(memory_format=torch.channels_last).weight
    transformed = layers.winograd.transform_kernels(weight)
    result = layers.winograd.convolve(torch.ones(1, 8, 8, 8), weight, transformed, 1, reflect=False)
    assert not transformed.requires_grad
    assert [node.name() for node, _ in result.grad_fn.next_functions if node] == ["ViewBackward0"]
    assert torch.autograd.grad(result.sum(), weight)[0].stride() == weight.stride()


def test_the_norm_keeps_its_digits_on_a_nearly_blank_page():
    page = torch.randn(1, 8, 1, 1) + 0.1 * torch.randn(1, 8, 256, 256) * (torch.rand(256, 256) < 0.1)
    assert max(errors(nn.InstanceNorm2d(8), page)) < 1e-5


@pytest.mark.parametrize(
    ("build", "size"),
    [
        (lambda: ResnetGenerator(16, 2), (68, 76)),
        (lambda: ResnetGenerator(16, 1, "batch"), (64, 64)),
        (lambda: UnetGenerator(4, 5), (64, 96)),
        (lambda: UnetGenerator(4, 5, 5, "affine-instance"), (64, 64)),
        (lambda: PatchDiscriminator(16).layers, (131, 150)),
    ],
)
def test_whole_networks_match(build, size):
    network, image = build(), torch.randn(2, 3, *size)
    assert errors(network, image)[0] < 1e-4
    # In float32, any rounding tips a few ReLUs over, and each changes the gradient outright.
    network.zero_grad()
    assert max(errors(network.double(), image.double())) < 1e-9


@pytest.mark.parametrize("method", ["cyclegan", "pix2pix"])
def test_no_step_uses_the_transformed_kernels_of_earlier_weights(method):
    def losses(use_winograd):
        networks = {"width": 32, "norm": "none"} | ({"blocks": 1} if method == "cyclegan" else {})
        optimizer = {"winograd": use_winograd, "learning_rate": 1e-3, "discriminator_learning_rate": 1e-3}
        settings = {"preset": "paper", "method": method, "networks": networks, "optimizer": optimizer}
        trainer = Trainer(resolve(settings | {"data": {"size": 96}}), CHANNELS, None, CPU)
        batch = _random_batch(CHANNELS, 96, CPU)
        return [float(value) for step in range(3) for value in trainer.step(batch, step, 0).values()]

    assert losses(True) == pytest.approx(losses(False), rel=1e-3)
