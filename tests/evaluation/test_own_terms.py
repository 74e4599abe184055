"""Scores at the targets' own size and range, beside doing nothing."""

import csv

import jobs
import numpy as np
import pytest
from jobs import field, write_job

import sketchsmith
from sketchsmith.errors import SketchsmithError
from sketchsmith.images import resize, write_image


def test_lost_detail_is_not_hidden_by_scaling_down(tmp_path):
    clean = jobs.page(0, 1024, 1024)
    target = write_image(tmp_path / "target.png", clean)
    blurred = write_image(tmp_path / "blurred.png", resize(resize(clean, 256, 256), 1024, 1024))
    own, scaled = (
        sketchsmith.evaluate(blurred, target, metrics="psnr", size=size)["psnr"] for size in (None, 256)
    )
    assert own < 15 and scaled > 28


def test_outputs_of_another_size_are_refused_unless_a_size_is_given(tmp_path):
    small, large = (
        write_image(tmp_path / f"{side}.png", np.zeros((side, side), np.uint8)) for side in (32, 128)
    )
    with pytest.raises(SketchsmithError, match=r"is 32x32, and its target .* is 128x128.*--size 256"):
        sketchsmith.evaluate(small, large, metrics="psnr")
    assert sketchsmith.evaluate(small, large, metrics="psnr", size=256)["psnr"] == 100


@pytest.mark.parametrize("dtype", ["uint16", "int16", "float32"])
def test_the_range_is_the_targets_own_and_errors_are_in_their_units(tmp_path, dtype):
    ramp = np.tile(np.arange(1000, 1401), (16, 1)).astype(dtype)
    output, target = (write_image(tmp_path / f"{shift}.tif", ramp + shift) for shift in (4, 0))
    assert sketchsmith.evaluate(output, target, metrics="mse,psnr").means == pytest.approx(
        {"mse": 16, "psnr": 40}, 1e-3
    )


def test_masks_get_iou(tmp_path):
    output, target = (np.tile(np.arange(40) < edge, (40, 1)).astype(np.uint8) for edge in (10, 20))
    write_job(tmp_path, lambda _: (output, target), 2, names=("{}_predicted", "{}_mask"))
    scores = sketchsmith.evaluate(tmp_path / "trainA", tmp_path / "trainB", metrics="iou")
    assert (scores.pairs, scores["iou"]) == (2, pytest.approx((10 / 20 + 20 / 30) / 2))


def test_a_model_that_is_worse_than_nothing_is_told_so_and_its_worst_pictures_shown(command, tmp_path):
    names = ("={}&b", "={}&b")
    write_job(tmp_path, lambda seed: [jobs.as_bytes(field(seed) * gain) for gain in (0.9, 1)], 3, names=names)
    for seed in range(3):
        write_image(
            tmp_path / "out" / f"={seed:03d}&b.png", jobs.as_bytes(field(seed) * (0.6, 0.1, 0.8)[seed])
        )
    options = ("--metrics", "psnr,ssim", "--inputs", tmp_path / "trainA", "--report", tmp_path / "report")
    status, out, _ = command("evaluate", tmp_path / "out", tmp_path / "trainB", *options)
    assert status == 0 and "| doing nothing |" in out and "does not beat doing nothing on PSNR, SSIM" in out
    rows = list(csv.DictReader((tmp_path / "report" / "scores.csv").read_text().splitlines()))
    assert [row["file"] for row in rows] == [f"'={seed:03d}&b.png" for seed in (1, 0, 2)]
    page = (tmp_path / "report" / "report.html").read_text(encoding="utf-8")
    assert page.count("data:image/png") == 12 and "&amp;b" in page and tmp_path.name not in page
    (tmp_path / "report" / "scores.csv").write_text("my notes")
    assert "--force" in command("evaluate", tmp_path / "out", tmp_path / "trainB", *options)[2]


def test_the_inputs_of_side_by_side_pairs_are_their_other_halves(tmp_path):
    both = write_image(tmp_path / "pairs" / "0.png", np.hstack(jobs.stained(0)))
    output = write_image(tmp_path / "out" / "0.png", jobs.stained(0)[0])
    scores = sketchsmith.evaluate(
        output.parent, both.parent, half="right", inputs=both.parent, metrics="psnr"
    )
    assert scores["psnr"] == scores.inputs["psnr"] < 20 and "does not beat" in scores.verdict
