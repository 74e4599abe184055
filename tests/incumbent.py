"""Generators whose weights carry the names that pytorch-CycleGAN-and-pix2pix gives them."""

from collections import OrderedDict
from functools import partial

import torch
from torch import nn

NORMS = {
    "instance": nn.InstanceNorm2d,
    "old-instance": partial(nn.InstanceNorm2d, track_running_stats=True),
    "batch": nn.BatchNorm2d,
    "none": nn.Identity,
}


class Holder(nn.Module):
    def __init__(self, name, layers, join=lambda given, drawn: drawn):
        super().__init__()
        self.name, self.join = name, join
        self.add_module(name, nn.Sequential(*layers))

    def forward(self, given):
        return self.join(given, getattr(self, self.name)(given))


def resnet(norm="instance", blocks=2, dropout=False, channels=(3, 3), width=4):
    bias = "instance" in norm

    def stage(inputs, outputs, kernel, kind=nn.Conv2d, **options):
        return [kind(inputs, outputs, kernel, bias=bias, **options), NORMS[norm](outputs), nn.ReLU()]

    def block():
        first, second = ([nn.ReflectionPad2d(1), *stage(4 * width, 4 * width, 3)] for _ in range(2))
        return Holder("conv_block", first + [nn.Dropout()] * dropout + second[:-1], torch.add)

    layers = [nn.ReflectionPad2d(3), *stage(channels[0], width, 7)]
    for factor in (1, 2):
        layers += stage(factor * width, 2 * factor * width, 3, stride=2, padding=1)
    layers += [block() for _ in range(blocks)]
    for factor in (2, 1):
        doubling = {"kind": nn.ConvTranspose2d, "stride": 2, "padding": 1, "output_padding": 1}
        layers += stage(2 * factor * width, factor * width, 3, **doubling)
    return Holder("model", [*layers, nn.ReflectionPad2d(3), nn.Conv2d(width, channels[1], 7), nn.Tanh()])


def unet(norm="batch", depth=7, channels=(3, 3), width=4):
    shape = {"kernel_size": 4, "stride": 2, "padding": 1, "bias": "instance" in norm}
    widths = [width * min(8, 2**level) for level in range(depth)]
    below = []
    for outer, inner in reversed(list(zip(widths, widths[1:], strict=False))):  # noqa: RUF007
        down = [nn.LeakyReLU(0.2, inplace=True), nn.Conv2d(outer, inner, **shape)]
        middle = [NORMS[norm](inner), *below] if below else []
        up = [nn.ReLU(), nn.ConvTranspose2d(inner * (1 + len(below)), outer, **shape), NORMS[norm](outer)]
        below = [Holder("model", down + middle + up, lambda *both: torch.cat(both, 1))]
    last = nn.ConvTranspose2d(2 * width, channels[1], **shape | {"bias": True})
    outermost = Holder("model", [nn.Conv2d(channels[0], width, **shape), *below, nn.ReLU(), last, nn.Tanh()])
    return nn.Sequential(OrderedDict(model=outermost))


def as_tested(network):
    """With dropout off, and every norm on the picture's own statistics."""
    for layer in network.train().modules():
        if isinstance(layer, nn.Dropout):
            layer.eval()
        if isinstance(layer, nn.BatchNorm2d):
            nn.init.normal_(layer.weight, 1, 0.2)
            nn.init.normal_(layer.bias, 0, 0.2)
    return network.requires_grad_(False)
