import pytest
import torch
from safetensors.torch import load_file
from torch import nn

from sketchsmith.inference import canvas
from sketchsmith.networks import build_discriminator, build_generator
from sketchsmith.networks.backbone import load_backbone
from sketchsmith.networks.discriminator import View
from sketchsmith.networks.generator import RGB
from sketchsmith.networks.lean import LeanGenerator
from sketchsmith.networks.pretrained import IMAGENET_DEVIATION, IMAGENET_MEAN
from sketchsmith.networks.published import PatchDiscriminator
from sketchsmith.training.recipe import resolve

WINDOW = torch.tensor([canvas.WHOLE_WINDOW])


def paper(method):
    return resolve({"method": method, "preset": "paper"})


def count(network):
    return sum(weight.numel() for weight in network.parameters())


def test_the_paper_networks_have_the_published_parameter_counts():
    assert count(build_generator(paper("csgan").networks, 256, RGB)) == 11_378_179
    assert count(build_discriminator(paper("csgan").networks, 3, 0)) == 2_764_737
    unet = build_generator(paper("pix2pix").networks, 256, RGB)
    assert count(unet) == 54_413_955
    assert [layer.p for layer in unet.modules() if isinstance(layer, nn.Dropout)] == [0.5] * 3
    assert unet.downs[3][1].weight.std().item() == pytest.approx(0.02, rel=0.01)


def test_a_patchgan_score_sees_70_pixels():
    discriminator = PatchDiscriminator(width=4)
    # Instance norm ties every pixel to every other. The 70 px are those of the convolutions.
    discriminator.layers = nn.Sequential(
        *(one for one in discriminator.layers if not isinstance(one, nn.InstanceNorm2d))
    )
    image = torch.randn(1, 3, 256, 256, requires_grad=True)
    (scores,) = discriminator(View(image))
    scores[0, 0, 15, 15].backward()
    seen = image.grad[0].abs().sum(0) > 0
    assert scores.shape == (1, 1, 30, 30)
    assert (seen.any(0).sum(), seen.any(1).sum()) == (70, 70)


def scrambled(widths, blocks):
    torch.manual_seed(0)
    generator = LeanGenerator(LeanGenerator.Options(widths=widths, blocks=blocks, position=False)).double()
    for weight in generator.parameters():
        nn.init.normal_(weight, std=0.2)
    return generator


def test_the_lean_generator_cannot_checkerboard_a_flat_area():
    output = scrambled((4, 4, 4), 1)(torch.full((1, 3, 192, 192), 0.3).double())[..., 80:112, 80:112]
    assert (output - output[..., :1, :1]).abs().max() < 1e-9


@pytest.mark.parametrize(("widths", "blocks"), [((4, 4), 1), ((4, 4, 4), 3), ((4, 4, 4, 4), 2)])
def test_the_lean_generator_sees_no_further_than_its_stated_reach(widths, blocks):
    generator = scrambled(widths, blocks)
    furthest = 0
    for column in range(192, 192 + generator.multiple):
        image = torch.randn(1, 3, 16, 400).double().requires_grad_()
        generator(image)[..., column].sum().backward()
        furthest = max(furthest, (image.grad.abs().sum((0, 1, 2)).nonzero() - column).abs().max().item())
    assert furthest <= generator.reach <= furthest + generator.multiple


def test_the_backbone_computes_what_transformers_does(backbone):
    from transformers import ResNetConfig, ResNetModel

    shape = {"layer_type": "basic", "depths": [2, 2, 2, 2], "hidden_sizes": [64, 128, 256, 512]}
    reference = ResNetModel(ResNetConfig(**shape)).eval()
    reference.load_state_dict({k.removeprefix("resnet."): v for k, v in load_file(backbone).items()})
    image = torch.rand(1, 3, 64, 64)
    mean, deviation = (torch.tensor(values).view(3, 1, 1) for values in (IMAGENET_MEAN, IMAGENET_DEVIATION))
    expected = reference((image - mean) / deviation, output_hidden_states=True).hidden_states[1:]
    for level, wanted in zip(load_backbone(str(backbone), 4)(2 * image - 1), expected, strict=True):
        torch.testing.assert_close(level, nn.functional.normalize(wanted, dim=1), atol=1e-4, rtol=0)
