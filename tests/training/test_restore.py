"""Users' own jobs, from folders to files: at full size, and in any kind of pixel."""

import io

import jobs
import numpy as np
import pytest
import tifffile
import torch
from deploy.runtimes import assert_exports_alike
from jobs import as_bytes, field, write_job
from PIL import Image
from server.serving import client_of

import sketchsmith
from sketchsmith.data.layout import find_layout
from sketchsmith.errors import SketchsmithError
from sketchsmith.images import Raster, encode_image, read_raster, resize, write_image
from sketchsmith.server.model_app import model_app
from sketchsmith.training.loader import cache
from sketchsmith.training.loader.dataset import load_dataset
from sketchsmith.training.loader.sampler import Sampler
from sketchsmith.training.plan import plan

CPU = torch.device("cpu")
SMALL = {
    "networks": {"widths": [16, 16]},
    "data": {"crop": 32, "batch_size": 8},
    "losses": {"both_directions": False},
}
PALETTE = (0, 0, 0, 128, 0, 0, 0, 128, 0, 128, 128, 0, 0, 0, 128)


def train(data, steps=200, config=SMALL, **options):
    return sketchsmith.train(
        data, data / "run", steps=steps, config=config, device="cpu", quiet=True, **options
    )


def psnr(output, target):
    return -10 * np.log10(np.square((np.squeeze(output) - np.squeeze(target).astype(float)) / 255).mean())


@pytest.fixture(scope="module")
def cleaner(tmp_path_factory):
    return train(write_job(tmp_path_factory.mktemp("pages"), jobs.stained, 24), 400)


def test_a_page_of_any_size_is_cleaned_pixel_for_pixel_without_seams(cleaner):
    model, (dirty, clean) = sketchsmith.load(cleaner), jobs.stained(99, 700, 500)
    whole = model(dirty)
    assert psnr(whole, clean) > 26 > 16 > psnr(dirty, clean)
    model.info = model.info.model_copy(update={"tile": 160})
    assert np.abs(model(dirty).astype(int) - whole).max() <= 1
    with client_of(model_app(cleaner)) as client:
        served = read_raster(client.post("api/translate", content=encode_image(dirty)).content)
    assert np.array_equal(served.samples[..., 0], whole)


def test_a_scan_at_twice_the_dpi_is_run_at_half_scale_and_keeps_its_size(cleaner, command, tmp_path):
    dirty, clean = (resize(one, 400, 240) for one in jobs.stained(99, 200, 120))
    given, out = write_image(tmp_path / "in.png", dirty), tmp_path / "out.png"
    assert command("translate", cleaner.folder, given, "--out", out, "--scale", 0.5)[0] == 0
    assert psnr(read_raster(out).samples, clean) > 24
    assert np.array_equal(read_raster(out).samples[..., 0], sketchsmith.load(cleaner)(dirty, scale=0.5))
    assert "from 0.05 to 8" in command("translate", cleaner.folder, given, "--out", out, "--scale", 0)[2]


def test_the_held_out_score_is_what_translate_delivers_even_at_a_smaller_size(tmp_path):
    run = train(write_job(tmp_path, lambda seed: jobs.stained(seed, 128, 128), 24), 300, size=48)
    made = plan(find_layout(tmp_path), {}, "Settings")
    held_out = load_dataset(made, CPU, print, True).held_out["a"]
    sketchsmith.translate(run, [one.sources["a"].path for one in held_out], tmp_path / "out")
    assert run.scores["psnr"] == pytest.approx(
        sketchsmith.evaluate(tmp_path / "out", tmp_path / "trainB", metrics="psnr")["psnr"]
    )

    model, (dirty, clean) = sketchsmith.load(run), jobs.stained(99, 128, 128)
    with_detail = psnr(model(dirty), clean)
    model.info = model.info.model_copy(update={"detail_gain": 0})
    assert with_detail > psnr(model(dirty), clean) + 4


def test_exposure_is_set_by_the_whole_picture_in_every_tile(tmp_path):
    def dark(seed, side=48):
        bright = field(seed, 3, side) - field(seed, 3, side).mean() + 0.5
        return as_bytes(bright * np.random.default_rng(seed).uniform(0.15, 0.7)), as_bytes(bright)

    run = train(write_job(tmp_path, dark, 32), 100)
    model = sketchsmith.load(run)
    assert min(psnr(model(given), bright) for given, bright in map(dark, range(90, 96))) > 28
    uneven = as_bytes(dark(99, 256)[0] / 255 * np.linspace(0.3, 1, 256)[:, None])
    whole = model(uneven)
    assert_exports_alike(run, [uneven[:75, :150], uneven], tmp_path)
    model.info = model.info.model_copy(update={"tile": 96})
    assert np.abs(model(uneven).astype(int) - whole).max() <= 1


def bands(seed):
    """Signed bands of very different ranges, to a float that is no linear function of them."""
    values = field(seed, 5)
    stored = (values * [30, 3000, 400, 400, 9000] - [0, 2000, 0, 0, 100]).astype(np.int16)
    return Raster(stored, layout="planes"), (1e-3 * np.abs(values[..., :2] - values[..., 3:]) - 5e-4).astype(
        "f4"
    )


def narrow(seed):
    return [(1000 + 400 * one).astype(np.uint16) for one in (field(seed), np.abs(2 * field(seed) - 1))]


def sprites(seed):
    opacity = as_bytes(field(seed + 1) > 0.5)
    return np.dstack([as_bytes(field(seed, 3)), opacity]), np.dstack(
        [as_bytes(field(seed, 3) ** 2), 255 - opacity]
    )


def enlarged(seed):
    return resize(as_bytes(field(seed, 3, blur=3)), 12, 12), as_bytes(field(seed, 3, blur=3) ** 2)


@pytest.mark.parametrize(
    ("make", "suffixes", "written"),
    [
        (bands, (".tif", ".npy"), ".npy"),
        (narrow, (".tif", ".tif"), ".png"),
        (sprites, (".png", ".png"), ".png"),
        (enlarged, (".png", ".png"), ".png"),
    ],
)
def test_outputs_have_the_targets_type_channels_size_and_units(tmp_path, make, suffixes, written):
    run = train(write_job(tmp_path, make, suffixes=suffixes), pairing="paired")
    write_job(tmp_path, make, 2, suffixes, split="test", first=90)
    files = sketchsmith.translate(run, tmp_path / "testA", tmp_path / "out").written
    output, target = read_raster(files[0]).samples, np.asarray(make(90)[1])
    assert (files[0].suffix, output.dtype, output.shape) == (written, target.dtype, target.shape)
    # No linear map does better than the mean on the bands, which so few steps only begin to learn.
    mark = 0.5 if make is bands else 0.25
    assert np.abs(output - target.astype(float)).mean() < mark * np.abs(target - target.mean((0, 1))).mean()
    scores = sketchsmith.evaluate(
        tmp_path / "out", tmp_path / "testB", inputs=tmp_path / "testA", metrics="psnr"
    )
    assert scores["psnr"] > scores.inputs["psnr"] + 6
    with client_of(model_app(run)) as client:
        upload = (tmp_path / "testA" / f"090{suffixes[0]}").read_bytes()
        assert np.array_equal(
            read_raster(client.post("api/translate", content=upload).content).samples, output
        )
        for path in ("api/translate?format=jpeg", "api/thumbnail"):
            assert np.asarray(Image.open(io.BytesIO(client.post(path, content=upload).content))).std() > 10


@pytest.mark.parametrize("method", ["restore", "pix2pix"])
def test_class_numbers_become_a_palette_map_of_valid_classes(tmp_path, method):
    def make(seed):
        colours = np.uint8(PALETTE).reshape(5, 3)[4 - jobs.regions(seed)[..., 0]]
        return jobs.regions(seed), Raster(colours, palette=PALETTE)

    run = train(write_job(tmp_path, make), 200, method=method, backbone="none")
    given = write_image(tmp_path / "in.png", jobs.regions(99))
    (file,) = sketchsmith.translate(run, given, tmp_path / "out").written
    indices = np.asarray(Image.open(file))
    assert indices.max() == 4 and (indices == 4 - jobs.regions(99)[..., 0]).mean() > 0.9
    with pytest.raises(SketchsmithError, match="holds the class 7, and the model knows 0, 1, 2, 3, 4"):
        sketchsmith.load(run)(np.full((8, 8), 7, np.uint8))


def test_methods_with_a_backbone_and_a_cycle_take_other_channels_too(tmp_path, backbone):
    data = write_job(tmp_path, bands, suffixes=(".tif", ".tif"))
    run = train(
        data, 3, {"networks": {"widths": [8, 8]}}, method="cyclegan", pairing="paired", backbone=backbone
    )
    there = sketchsmith.load(run)(bands(0)[0])
    (back,) = sketchsmith.translate(
        run, write_image(tmp_path / "b.tif", there), tmp_path / "out", reverse=True
    ).written
    assert (there.shape, tifffile.imread(back).shape) == ((48, 48, 2), (5, 48, 48))
    with pytest.raises(SketchsmithError, match="5 channels are needed"):
        sketchsmith.load(run)(np.zeros((8, 8, 3), np.uint8))


def test_a_folder_of_side_by_side_pairs_is_not_translated_whole(tmp_path):
    for seed in range(10):
        write_image(tmp_path / "train" / f"{seed}.png", np.hstack(jobs.stained(seed)))
    run, given = train(tmp_path, 1), tmp_path / "train" / "0.png"
    assert "--half left" in sketchsmith.translate(run, given, tmp_path / "out").failed[given]
    files = [
        sketchsmith.translate(run, given, tmp_path / half, half=half).written[0] for half in ("left", "whole")
    ]
    assert [read_raster(file).size for file in files] == [(96, 64), (192, 64)]


def test_copies_of_a_target_do_not_straddle_the_held_out_split(tmp_path):
    write_job(
        tmp_path, lambda seed: (as_bytes(field(seed // 4) + field(seed) / 9), as_bytes(field(seed // 4))), 48
    )
    data = load_dataset(plan(find_layout(tmp_path), {}, "Settings"), CPU, print, True)
    held_out, training = (
        {int(one.sources["b"].path.stem) // 4 for one in part["b"]} for part in (data.held_out, data.training)
    )
    assert held_out and held_out.isdisjoint(training)


def test_pictures_too_large_for_the_cache_are_kept_as_unscaled_parts(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "CACHE_BYTES", 400_000)
    write_job(
        tmp_path, lambda seed: (as_bytes(field(seed, side=300)), 255 - as_bytes(field(seed, side=300))), 8
    )
    made = plan(find_layout(tmp_path), {"data": {"crop": 16}}, "Settings")
    data = load_dataset(made, CPU, print, True)
    batch = Sampler(data, made.recipe, 8, CPU).batch(0)
    assert data.cache.holds(8) and (batch["a"].image + batch["b"].image).abs().max() < 1e-5
    assert batch["a"].image.diff(dim=2).abs().max() < 0.4


def test_a_model_that_invents_works_larger_with_a_longer_budget_and_says_so(tmp_path):
    write_job(tmp_path, lambda seed: [as_bytes(field(seed, side=600))] * 2, 3)
    short, long = (
        plan(find_layout(tmp_path), {"method": "csgan-plus", "budget": {"minutes": minutes}}, "Settings")
        for minutes in (10, 200)
    )
    assert (short.recipe.data.size, long.recipe.data.size) == (256, 576)
    assert any("256 px, which is below the data's 600" in line for line in short.explanation)


def test_the_report_names_its_samples_and_says_what_would_help(cleaner):
    page = cleaner.report.read_text(encoding="utf-8")
    for text in (
        ".png</h3>",
        "doing nothing",
        "beats doing nothing",
        "More time",
        "More data",
        "sketchsmith translate run",
    ):
        assert text in page
