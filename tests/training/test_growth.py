"""What the `fast` preset fits to the budget, the hardware and the data."""

import pytest
import torch
import toy
from safetensors.torch import load_file

import sketchsmith
from sketchsmith.data.layout import find_layout
from sketchsmith.images import read_image, write_image
from sketchsmith.training.plan import plan
from sketchsmith.training.run.state import TrainState


def recipe(data, cores=1, begun=None, **settings):
    state = begun and TrainState(recipe=begun, data_fingerprint="")
    return plan(find_layout(data), {"method": "csgan-plus"} | settings, "Settings", state, cores).recipe


def test_the_networks_grow_with_minutes_and_with_the_hardware(pairs):
    short, medium, long = (recipe(pairs, budget={"minutes": n}).networks.widths for n in (2, 15, 60))
    assert sum(short) < sum(medium) < sum(long)
    assert recipe(pairs, cores=30, budget={"minutes": 2}).networks.widths == long


@pytest.mark.parametrize("unit", ["steps", "epochs"])
def test_steps_and_epochs_mean_the_same_run_on_any_hardware(pairs, unit):
    assert recipe(pairs, budget={unit: 500}) == recipe(pairs, cores=64, budget={unit: 500})
    few, many = (recipe(pairs, budget={unit: count}).networks.widths for count in (10, 50_000))
    assert sum(few) < sum(many)


def test_the_users_widths_and_those_of_a_run_that_has_begun_do_not_grow(pairs):
    assert recipe(pairs, cores=64, networks={"widths": [8, 16]}).networks.widths == (8, 16)
    begun = recipe(pairs, budget={"minutes": 1})
    assert recipe(pairs, cores=64, begun=begun, budget={"minutes": 60}).networks == begun.networks


@pytest.mark.parametrize("white_on_black", [False, True])
def test_without_pairs_the_run_starts_with_ground_as_ground(tmp_path, backbone, no_export, white_on_black):
    data = toy.write_unpaired(tmp_path / "data")
    for file in (data / "trainA").iterdir() if white_on_black else ():
        write_image(file, 255 - read_image(file))
    settings = toy.small(networks={"backbone": str(backbone)})
    sketchsmith.train(data, tmp_path / "run", steps=1, config=settings, quiet=True)
    green_gain = load_file(tmp_path / "run" / "checkpoint.safetensors")["networks.g_ab.gain"][1]
    assert torch.sign(green_gain) == (-1 if white_on_black else 1)


def test_a_budget_in_minutes_gives_each_worker_a_crop(pairs):
    def crops(**settings):
        asked = {"method": "csgan-plus", "budget": {"minutes": 1}} | settings
        return plan(find_layout(pairs), asked, "Settings", workers=6).recipe.data.batch_size

    assert crops() == 6
    assert crops(budget={"steps": 100}) == crops(method="cut") == 2
    assert crops(data={"batch_size": 3}) == 3


def test_only_a_short_run_of_csgan_plus_trades_pixels_for_features(pairs):
    short, long = (recipe(pairs, budget={"minutes": minutes}).losses for minutes in (7.9, 8))
    assert (short.ssim, short.perceptual, long.ssim, long.perceptual) == (75, 150, 150, 100)
