"""A picture, however it was saved, gives the same result through every way in."""

import io

import numpy as np
import pillow_heif
import pytest
import torch
from PIL import Image
from server.serving import client_of

import sketchsmith
from sketchsmith import rings
from sketchsmith.data.layout import find_layout
from sketchsmith.images import encode_image, read_image, write_image
from sketchsmith.server.model_app import model_app
from sketchsmith.training.loader.dataset import load_dataset
from sketchsmith.training.plan import plan

CLEAN = rings.sketch(rings.Ring.random(3), "depth", pixels=128)[16:112]
GREY = Image.fromarray(CLEAN[..., 0])


def saved(image, kind, **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def on_its_side():
    exif = Image.Exif()
    exif[0x0112] = 6
    return saved(GREY.transpose(Image.Transpose.ROTATE_90), "JPEG", exif=exif, quality=100)


def from_a_phone():
    pillow_heif.from_pillow(Image.fromarray(CLEAN)).save(file := io.BytesIO(), quality=-1)
    return file.getvalue()


FORMS = {
    "grey16.png": encode_image(CLEAN[..., :1].astype(np.uint16) * 257),
    "colour16.tif": encode_image(CLEAN.astype(np.uint16) * 257, ".tif"),
    "transparent.png": saved(Image.fromarray(np.dstack([0 * CLEAN, 255 - CLEAN[..., 0]])), "PNG"),
    "palette.gif": saved(GREY.convert("P"), "GIF"),
    "cmyk.JPG": saved(GREY.convert("CMYK"), "JPEG", quality=100),
    "turned.jpeg": on_its_side(),
    "phone.HEIC": from_a_phone(),
    "misnamed.jpg": saved(GREY, "WEBP", lossless=True),
}


def alike(first, second):
    return np.abs(read_image(first).astype(int) - read_image(second)).mean() < 0.5


@pytest.fixture(params=FORMS)
def form(request, tmp_path):
    (tmp_path / "trainA").mkdir()
    (file := tmp_path / "trainA" / request.param).write_bytes(FORMS[request.param])
    return file


def test_train(form, tmp_path):
    write_image(tmp_path / "trainB" / f"{form.stem}.png", CLEAN)
    made = plan(find_layout(tmp_path), {}, "Settings")
    data = load_dataset(made, torch.device("cpu"), pytest.fail, quiet=True)
    pictures = data.cache.get(data.training["a"][0]).pictures
    assert made.scan.paired and alike(pictures["a"].numpy(), pictures["b"].numpy())


def test_translate_and_the_http_api(form, run, tmp_path):
    expected = sketchsmith.load(run)(CLEAN)
    assert alike(sketchsmith.translate(run, form.parent, tmp_path / "out").written[0], expected)
    with client_of(model_app(run)) as client:
        assert alike(client.post("api/translate", content=form.read_bytes()).content, expected)


def test_evaluate(form, tmp_path):
    assert sketchsmith.evaluate(form, write_image(tmp_path / "clean.png", CLEAN), metrics="mse")["mse"] < 1


def test_ring_render(form, command, tmp_path):
    assert command("ring", "render", form, "--out", tmp_path / "ring.png")[0] == 0
    assert alike(tmp_path / "ring.png", rings.render_sketch(CLEAN))
