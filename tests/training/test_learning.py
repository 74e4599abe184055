"""Every method really learns a small task, judged on pictures that it has not seen."""

import numpy as np
import pytest
import torch
import toy

import sketchsmith
from sketchsmith.errors import SketchsmithError
from sketchsmith.images import read_image, read_samples, resize, write_image
from sketchsmith.inference import canvas
from sketchsmith.inference.translator import model_inputs, whole_picture_inputs
from sketchsmith.recipes.options import METHODS, PRESETS
from sketchsmith.training.recipe import resolve

BRISK = {"learning_rate": 3e-3}
UNSEEN = [toy.pair(seed) for seed in range(500, 508)]


def error_of(translate):
    return np.mean([np.abs(translate(a).astype(float) - b).mean() for a, b in UNSEEN])


# In grey levels. Untrained models are at 45 or more, and trained ones at 19 or less.
MARK = 27


@pytest.fixture
def learn(monkeypatch, tmp_path):
    """Train, and return the generator that would be exported, as a function on pictures."""
    exported = []
    toy.replace_export(monkeypatch.setattr, lambda best, info, *_: exported.append((best, info)))

    def train(data, steps, settings):
        sketchsmith.train(data, tmp_path / "run", steps=steps, config=settings, device="cpu", quiet=True)

        @torch.no_grad()
        def translate(picture):
            generator, info = exported[0]
            known = model_inputs(picture, None, info, {}) | whole_picture_inputs(picture, picture, info)
            inputs = {name: torch.from_numpy(known[name]) for name in ("image", *generator.extra_inputs)}
            output = generator.eval()(**inputs)
            return canvas.from_nchw(output.numpy())[0]

        return translate

    return train


@pytest.fixture
def from_grey(monkeypatch):
    """The usual start, a fitted colour map, would solve this task before the first step."""

    def start(trainer, _):
        for generator in trainer.generators.values():
            generator.init_colour_map(torch.full((3,), 0.5), torch.zeros(3))

    monkeypatch.setattr("sketchsmith.training.runner.init_colour_maps", start)


@pytest.mark.parametrize("preset", PRESETS)
def test_an_untrained_model_is_far_from_the_mark(learn, from_grey, pairs, preset):
    assert error_of(learn(pairs, 1, toy.small(preset, method="csgan"))) > 1.5 * MARK


@pytest.mark.parametrize("method", [one for one in METHODS if one not in ("restore", "cut-plus")])
def test_every_adversarial_method_learns_with_the_fast_preset(learn, from_grey, pairs, method):
    steps = 100 if resolve({"method": method}).losses.needing_pairs else 200
    assert error_of(learn(pairs, steps, toy.small(method=method, optimizer=BRISK))) < MARK


@pytest.mark.parametrize("method", ["csgan", "pix2pix"])
def test_the_paper_networks_learn(learn, pairs, method):
    settings = toy.small("paper", method=method, optimizer={"learning_rate": 2e-3}, networks={"width": 8})
    assert error_of(learn(pairs, 120, settings)) < MARK


def test_the_backbone_terms_learn_alone(learn, from_grey, pairs, backbone):
    others = dict.fromkeys(["cycle", "cyclic_synthesized", "synthesized", "ssim", "contrast"], 0)
    losses, networks = others | {"both_directions": False}, {"backbone": str(backbone)}
    settings = toy.small(method="csgan-plus", losses=losses, optimizer=BRISK, networks=networks)
    assert error_of(learn(pairs, 100, settings)) < MARK


def test_unpaired_data_learns_without_swapping_light_and_dark(learn, from_grey, tmp_path):
    assert error_of(learn(toy.write_unpaired(tmp_path / "data"), 200, toy.small(optimizer=BRISK))) < MARK


def test_conditions_steer_the_exported_model(tmp_path, command):
    rows = []
    for seed in range(32):
        name, level = ("red", "blue")[seed % 2], 30 + 30 * (seed // 2 % 5)
        colour = (170, level, 30) if name == "red" else (30, level, 170)
        for side, picture in zip("AB", toy.pair(seed, colour=colour), strict=True):
            write_image(tmp_path / "data" / f"train{side}" / f"{seed}.png", picture)
        rows.append({"file_name": f"{seed}.png", "paint": name, "green": level, "text": f"picture {seed}"})
    toy.write_metadata(tmp_path / "data" / "trainB", rows)
    settings = toy.small(method="pix2pix", losses={"adversarial": 0, "colour": 100}, data={"held_out": 0})
    run = sketchsmith.train(tmp_path / "data", tmp_path / "run", steps=800, config=settings, quiet=True)

    model, sketch, mask = sketchsmith.load(run), toy.pair(99)[0], toy.boxes(99)
    assert [one.describe() for one in model.conditions] == ["green (30 to 150)", "paint (blue, red)"]
    assert model(sketch, paint="red", green=40)[mask].mean(0) == pytest.approx((170, 40, 30), abs=25)
    assert model(sketch, paint="blue", green=140)[mask].mean(0) == pytest.approx((30, 140, 170), abs=25)
    with pytest.raises(SketchsmithError, match="Did you mean 'blue'"):
        model(sketch, paint="bleu")
    with pytest.raises(SketchsmithError, match="from 30 to 150"):
        model(sketch, green=900)

    given, out = write_image(tmp_path / "in.png", sketch), tmp_path / "out.png"
    assert (
        command("translate", run.folder, given, "--out", out, "--set", "paint=red", "--set", "green=40")[0]
        == 0
    )
    assert (read_image(out) == model(sketch, paint="red", green=40)).all()
    assert "trains AtoB only" in command("translate", run.folder, given, "--out", out, "--reverse")[2]


def test_one_channel_and_sixteen_bits_are_learned_without_losing_depth(tmp_path):
    def ramp(seed):
        return resize(np.random.default_rng(seed).integers(9000, 56000, (3, 3, 1), np.uint16), 32, 32)

    def folded(levels):
        """No linear map comes within 4,000 of this."""
        return (10000 + 1.5 * np.abs(levels - 32768.0)).astype(np.uint16)

    for seed in range(16):
        write_image(tmp_path / "data" / "trainA" / f"{seed}.tif", ramp(seed))
        write_image(tmp_path / "data" / "trainB" / f"{seed}.png", folded(ramp(seed)))
    settings = toy.small(method="pix2pix", losses={"adversarial": 0}, optimizer=BRISK)
    run = sketchsmith.train(tmp_path / "data", tmp_path / "run", steps=500, config=settings, quiet=True)
    given = write_image(tmp_path / "in.png", ramp(99))
    output = read_samples(sketchsmith.translate(run, given, tmp_path / "out.png").written[0])
    assert (output.shape, output.dtype) == ((32, 32, 1), np.uint16)
    assert np.mean(np.abs(output.astype(int) - folded(ramp(99)))) < 2000
    # A change of a quarter of one 8-bit level comes through.
    nudged = sketchsmith.load(run)(ramp(99) + 64).astype(int) - output[..., 0]
    assert np.mean(nudged[ramp(99)[..., 0] > 38000]) == pytest.approx(96, abs=40)


def test_fast_csgan_weighs_its_discriminators_as_heavily_as_the_term_that_a_constant_satisfies():
    """At a weight of 1, its facades end as flat grey. Showing that takes real data and minutes."""
    weights = resolve({"method": "csgan"}).losses.weights
    assert weights["adversarial"] >= weights["cyclic_synthesized"] > 0
