"""The score that picks the best model."""

import shutil

import pytest
import torch
import toy
from torch.nn import functional

from sketchsmith.data.layout import find_layout
from sketchsmith.errors import SketchsmithError
from sketchsmith.networks.backbone import DEFAULT_BACKBONE, load_backbone
from sketchsmith.networks.generator import Generator
from sketchsmith.training.frechet import FeatureStatistics
from sketchsmith.training.loader.dataset import load_dataset
from sketchsmith.training.loader.sampler import Sampler
from sketchsmith.training.plan import plan
from sketchsmith.training.trainer import Trainer
from sketchsmith.training.validator import Validator

CPU = torch.device("cpu")


class Fixed(Generator):
    def __init__(self, function):
        super().__init__()
        self.forward = function


def right(image):
    ink, ground = (torch.tensor(colour).view(3, 1, 1) / 127.5 - 1 for colour in (toy.RED, toy.GROUND))
    return torch.where(image < 0, ink, ground)


WRONG = {
    "blurred": lambda image: functional.avg_pool2d(right(image), 7, 1, 3, count_include_pad=False),
    "negative": lambda image: right(-image),
    "flat": lambda image: right(image).mean((2, 3), keepdim=True).expand_as(image),
    "misplaced": lambda image: right(image).flip(2, 3),
    "untouched": lambda image: image,
}


@pytest.mark.parametrize("with_backbone", [False, True])
def test_the_right_pictures_score_far_better_than_each_kind_of_wrong_one(pairs, backbone, with_backbone):
    made = plan(find_layout(pairs), toy.small(method="pix2pix", data={"held_out": 0.5}), "Settings")
    dataset = load_dataset(made, CPU, print, quiet=True)
    features = load_backbone(str(backbone)) if with_backbone else None
    validator = Validator(
        Trainer(made.recipe, dataset.channels, features, CPU), Sampler(dataset, made.recipe, 4, CPU)
    )

    def error(function):
        return validator.validate("b", {"b": Fixed(function)}).scores["error"]

    assert [name for name, wrong in WRONG.items() if error(wrong) < 3 * error(right)] == []


def test_the_frechet_distance_equals_its_equation():
    samples = torch.randn(1, 1, 400, 400, generator=torch.Generator().manual_seed(0))
    distance = FeatureStatistics([[samples]]).distance(FeatureStatistics([[3 * samples + 2]]))
    assert distance == pytest.approx(2**2 + (3 - 1) ** 2, rel=0.02)


def test_without_pairs_a_negative_scores_far_worse_than_doing_nothing(real_data, tmp_path):
    try:
        features = load_backbone(DEFAULT_BACKBONE)
    except SketchsmithError:
        pytest.skip("the backbone is not in the cache")
    for folder in ("trainA", "trainB"):
        (tmp_path / folder).mkdir()
        for file in sorted((real_data / "horse2zebra" / folder).iterdir())[:40]:
            shutil.copy(file, tmp_path / folder)
    made = plan(find_layout(tmp_path), {"data": {"size": 128, "held_out": 0.4}}, "Settings")
    dataset = load_dataset(made, CPU, print, quiet=True)
    validator = Validator(
        Trainer(made.recipe, dataset.channels, features, CPU), Sampler(dataset, made.recipe, 16, CPU)
    )
    same, negative = (
        validator.validate("b", {"b": Fixed(function)}).scores
        for function in (lambda image: image, lambda image: -0.3 * image)
    )
    assert same["error"] == pytest.approx(validator.doing_nothing("b"), abs=1e-4) and same["change"] == 0
    assert negative["error"] > 1.3 * same["error"] and negative["change"] > 40
