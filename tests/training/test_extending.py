"""A new loss term or architecture is one class and a config."""

import numpy as np
import pytest
import toy
from safetensors.torch import load_file
from torch import nn

import sketchsmith
from sketchsmith.errors import SketchsmithError
from sketchsmith.networks import GENERATORS, Generator
from sketchsmith.training.losses import TERMS, LossTerm
from sketchsmith.utils.validation import Schema


class Projected(LossTerm):
    class Options(Schema):
        projected_width: int = 4

    images = ("syn",)
    needs_pairs = False

    def __init__(self, options, domain):
        super().__init__(options, domain)
        self.head = nn.Conv2d(3, options.projected_width, 1)

    def forward(self, step):
        output, source = step.view("syn", "b").image, step.view("real", "a").image
        return (self.head(output) - self.head(source)).square().mean()


class Tiny(Generator):
    class Options(Schema):
        tiny_kernel: int = 1

    multiple, reach, extra_inputs = 1, 2, ("window",)

    @classmethod
    def build(cls, options, size, channels):
        generator = cls()
        generator.layer = nn.Conv2d(channels.inputs, channels.outputs, options.tiny_kernel, padding="same")
        return generator

    def forward(self, image, window):
        return self.layer(image) + window.mean()


def test_a_term_with_its_own_network_and_options_trains_and_resumes(tmp_path, monkeypatch, no_export):
    monkeypatch.setitem(TERMS, "projected", Projected)
    data, heads = toy.write_unpaired(tmp_path / "data"), []
    config = toy.small(method="gan", losses={"projected": 2, "projected_width": 6})
    for steps in (1, 4):
        sketchsmith.train(data, tmp_path / "run", steps=steps, config=config, quiet=True)
        heads.append(
            load_file(tmp_path / "run" / "checkpoint.safetensors")["networks.terms.projected_b.head.weight"]
        )
    assert heads[0].shape == (6, 3, 1, 1) and 0 < (heads[0] - heads[1]).abs().max() < 0.01
    with pytest.raises(SketchsmithError, match="Did you mean 'projected_width'"):
        sketchsmith.train(data, tmp_path / "other", config=toy.small(losses={"projected_widht": 1}))


def test_a_new_generator_trains_exports_and_translates(pairs, tmp_path, monkeypatch):
    monkeypatch.setitem(GENERATORS, "tiny", Tiny)
    networks, optimizer = {"generator": "tiny", "tiny_kernel": 3}, {"kind": "adam", "learning_rate": 0.03}
    config = toy.small(method="pix2pix", networks=networks, optimizer=optimizer)
    model = sketchsmith.load(sketchsmith.train(pairs, tmp_path, steps=150, config=config, quiet=True))
    sketch, picture = toy.pair(99)
    assert model.info.networks["tiny_kernel"] == 3 and np.abs(model(sketch).astype(int) - picture).mean() < 20
