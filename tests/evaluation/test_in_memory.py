"""`evaluate` on arrays and tensors."""

import numpy as np
import pytest
import torch
import toy

import sketchsmith
from sketchsmith.errors import SketchsmithError
from sketchsmith.images import write_image

RANDOM = np.random.default_rng(0)
TARGETS = RANDOM.integers(0, 256, (3, 24, 40, 3), np.uint8)
OUTPUTS, INPUTS = TARGETS // 8 * 8, TARGETS // 2


def evaluate(outputs, targets, **options):
    return sketchsmith.evaluate(outputs, targets, **{"metrics": "mse,psnr,ssim", "quiet": True} | options)


def as_tensor(stack):
    return torch.from_numpy(stack).permute(0, 3, 1, 2) / 255


@pytest.mark.parametrize("form", [np.array, list, lambda stack: stack / 255, as_tensor])
def test_every_form_scores_as_its_files_do(tmp_path, form):
    for name, stack in (("out", OUTPUTS), ("true", TARGETS), ("in", INPUTS)):
        for index, picture in enumerate(stack):
            write_image(tmp_path / name / f"{index}.png", picture)
    files = evaluate(
        tmp_path / "out", tmp_path / "true", inputs=tmp_path / "in", mean_photo=tmp_path / "true"
    )
    options = {"inputs": form(INPUTS), "mean_photo": form(TARGETS), "report": tmp_path / "report"}
    held = evaluate(form(OUTPUTS), form(TARGETS), **options)
    assert held.as_json() == files.as_json() and list(held.each) == ["0", "1", "2"]
    assert (tmp_path / "report" / "report.html").is_file()
    assert evaluate(form(OUTPUTS)[1], tmp_path / "true" / "1.png").means == files.each["1.png"]


def test_soft_masks_are_scored_against_boolean_ones():
    masks = np.stack([toy.boxes(seed) for seed in range(3)])[..., None]
    assert evaluate(masks * 0.6 + 0.2, masks, metrics="iou")["iou"] == 1


@pytest.mark.parametrize(
    ("outputs", "words"),
    [
        (OUTPUTS[:2], "2 outputs and 3 targets"),
        (OUTPUTS[:, :20], "is 40x20, and its target"),
        ([], "no pictures in outputs"),
        (None, "not NoneType"),
        (OUTPUTS * 1.5, "not within 0 to 1"),
    ],
)
def test_bad_input_is_refused_in_plain_words(outputs, words):
    with pytest.raises(SketchsmithError, match=words):
        evaluate(outputs, TARGETS)


def test_a_folder_is_not_paired_with_arrays_by_guessing(tmp_path):
    write_image(tmp_path / "a.png", TARGETS[0])
    with pytest.raises(SketchsmithError, match="no names to pair"):
        evaluate(OUTPUTS[:1], tmp_path)
