"""Without pairs: what the data decides, where the sets differ, and that nothing else is changed."""

from types import SimpleNamespace

import jobs
import numpy as np
import pytest
import torch
import toy
from safetensors.torch import load_file
from torch.nn import functional

import sketchsmith
from sketchsmith.data.layout import find_layout
from sketchsmith.images import write_image
from sketchsmith.inference import canvas
from sketchsmith.networks.backbone import load_backbone, standardised
from sketchsmith.networks.difference import DifferenceMap
from sketchsmith.networks.discriminator import View
from sketchsmith.networks.discriminators import ProjectedDiscriminator
from sketchsmith.recipes.tables import merge
from sketchsmith.training.losses import LossConfig
from sketchsmith.training.losses.adversarial import gan_loss
from sketchsmith.training.losses.patch_nce import info_nce
from sketchsmith.training.plan import plan
from sketchsmith.training.run import checkpoint
from sketchsmith.training.run.advice import beside_doing_nothing


def scene(seed, colour):
    """A box of the set's own colour, on a ground that both sets share."""
    mask = np.zeros((64, 64), bool)
    top, left = np.random.default_rng(seed).integers(0, 40, 2)
    mask[top : top + 24, left : left + 24] = True
    ground = jobs.as_bytes(0.45 + 0.3 * jobs.field(seed, 3, 64))
    return np.where(mask[..., None], colour, ground).astype(np.uint8), mask


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    root = tmp_path_factory.mktemp("scenes")
    for seed in range(16):
        write_image(root / "trainA" / f"a{seed}.png", scene(seed, toy.RED)[0])
        write_image(root / "trainB" / f"b{seed}.png", scene(100 + seed, toy.BLUE)[0])
    return root


def settings(backbone, **changes):
    networks = {"backbone": str(backbone), "widths": [8, 16]}
    return {"networks": networks, "data": {"crop": 32, "held_out": 0.25}} | changes


def test_alike_sets_are_edited_and_unlike_ones_are_drawn_anew(scenes, tmp_path):
    alike, unlike = (
        plan(find_layout(data), {}, "Settings") for data in (scenes, toy.write_unpaired(tmp_path))
    )
    assert [one.recipe.method for one in (alike, unlike)] == ["cut-plus", "cut-plus"]
    assert [one.recipe.losses.difference_map for one in (alike, unlike)] == [True, False]
    assert "much in common" in alike.explanation[1] and "little in common" in unlike.explanation[1]


@pytest.mark.parametrize("method", ["cyclegan", "cut"])
def test_a_model_of_alike_sets_starts_at_the_identity(scenes, backbone, tmp_path, no_export, method):
    sketchsmith.train(scenes, tmp_path, steps=1, method=method, config=settings(backbone), quiet=True)
    gains = load_file(tmp_path / "checkpoint.safetensors")["networks.g_ab.gain"]
    assert gains.flatten().tolist() == pytest.approx([1, 1, 1], abs=0.01)


def test_the_default_changes_the_subject_alone_in_both_directions(scenes, backbone, tmp_path):
    config = settings(backbone, step={"reverse_every": 1})
    run = sketchsmith.train(scenes, tmp_path, steps=120, config=config, quiet=True)
    for reverse, given, wanted in ((False, toy.RED, toy.BLUE), (True, toy.BLUE, toy.RED)):
        model, (picture, mask) = sketchsmith.load(run, reverse=reverse), scene(500, given)
        output = model(picture).astype(float)
        assert np.abs(output[mask] - wanted).mean() < 0.5 * np.abs(output[mask] - given).mean()
        assert np.median(np.abs(output - picture)[~mask]) < 8
    large = np.tile(picture, (1, 10, 1))
    whole = model(large, native=True)
    model.info = model.info.model_copy(update={"tile": 200})
    assert np.abs(model(large, native=True).astype(int) - whole).max() <= 1
    assert "that of doing nothing" in run.report.read_text(encoding="utf-8")


def test_the_map_marks_what_one_set_lacks_and_not_what_is_only_commoner_in_it():
    torch.manual_seed(0)
    subject, sky = torch.randn(2, 960)

    def cells(subjects, with_sky):
        pictures = torch.randn(20, 256, 960)
        pictures[:, :64] += subjects * subject
        pictures[:with_sky, 192:] += sky
        return pictures

    difference, own = DifferenceMap(), cells(1, 12)
    difference.fit(own, cells(0, 4))
    chances = difference.classifier(own[:12, :, :448]).sigmoid()
    assert chances[:, :64].mean() > 0.8 and chances[:, 192:].mean() < 0.2


def test_patch_nce_equals_its_equation():
    queries, keys = functional.normalize(torch.randn(2, 1, 5, 8), dim=3)
    terms = []
    for place, query in enumerate(queries[0]):
        scores = (keys[0] @ query / 0.07).exp()
        terms.append(-(scores[place] / scores.sum()).log())
    assert info_nce(queries, keys, 0.07) == pytest.approx(np.mean(terms), rel=1e-4)


def test_a_run_says_when_it_does_not_beat_doing_nothing():
    scores = {"style": 0.063, "change": 98, "error": 0.09}
    assert "does not beat" in beside_doing_nothing(scores, 0.066)
    assert "does not beat" not in beside_doing_nothing(scores, 0.3)


def test_a_model_that_draws_anew_takes_its_colours_from_a_reference(backbone, tmp_path):
    grounds = {"warm": (230, 170, 120), "cold": (120, 170, 230)}

    def target(seed, ground):
        grain = np.random.default_rng(seed).integers(0, 3, (32, 32, 3), np.uint8)
        return toy.paint(toy.boxes(seed), (60, 90, 60), ground) + grain

    for seed, ground in enumerate(8 * list(grounds.values())):
        write_image(tmp_path / "data" / "trainA" / f"a{seed}.png", toy.pair(seed)[0])
        write_image(tmp_path / "data" / "trainB" / f"b{seed}.png", target(100 + seed, ground))
    write_image(tmp_path / "data" / "trainA" / "one more.png", toy.pair(16)[0])
    config = settings(backbone, losses={"both_directions": False}, optimizer={"learning_rate": 6e-3})
    model = sketchsmith.load(
        sketchsmith.train(tmp_path / "data", tmp_path / "run", steps=150, config=config, quiet=True)
    )
    warm, cold = (model(toy.pair(50)[0], like=target(60, one)).mean((0, 1)) for one in grounds.values())
    assert warm[0] > warm[2] + 20 and cold[2] > cold[0] + 20


def test_the_discriminators_see_real_features_centred(scenes, backbone, tmp_path, no_export):
    sketchsmith.train(scenes, tmp_path, steps=1, config=settings(backbone), quiet=True)
    stored = checkpoint.read_tensors(tmp_path / "checkpoint.safetensors", "networks.d_b.")
    discriminator = ProjectedDiscriminator(3, 0, centred=True)
    discriminator.load_state_dict(stored)
    pictures = np.concatenate([canvas.to_nchw(scene(600 + seed, toy.BLUE)[0][None]) for seed in range(8)])
    level = load_backbone(str(backbone))(torch.from_numpy(pictures))[0]
    centred = discriminator.centrings[0](level)
    assert standardised(level).mean() > 0.4
    assert (float(centred.mean()), float(centred.std())) == pytest.approx((0, 1), abs=0.2)


def test_features_are_centred_beside_a_discriminator_on_pixels_too(scenes, backbone, tmp_path, no_export):
    config = merge(settings(backbone), {"networks": {"discriminator": "both"}})
    sketchsmith.train(scenes, tmp_path, steps=1, config=config, quiet=True)
    stored = checkpoint.read_tensors(tmp_path / "checkpoint.safetensors", "networks.d_b.0.centrings.")
    assert stored["0.mean"].mean() > 0


def test_a_faint_haze_costs_more_than_the_same_change_in_one_place():
    def cost(change):
        images = {"a": torch.zeros_like(change), "b": change}
        step = SimpleNamespace(batch={"a": View(images["a"])}, view=lambda _, domain: View(images[domain]))
        return float(LossConfig(self_similarity=1, sparsity=1).build("sparsity", "b")(step))

    haze, stroke = torch.full((1, 3, 5, 5), 0.04), torch.zeros(1, 3, 5, 5)
    stroke[..., 2, 2] = 1
    assert (cost(haze), cost(stroke)) == pytest.approx((np.log(2), np.log(26) / 25))


def test_the_coarsest_scores_can_weigh_more():
    scores = [torch.ones(1, 1, 4, 4), torch.ones(1, 1, 2, 2), torch.zeros(1, 1, 1, 1)]
    assert gan_loss(scores, True, "least-squares") == pytest.approx(1 / 3)
    assert gan_loss(scores, True, "least-squares", coarsest_weight=2) == pytest.approx(1 / 2)
