import io

import numpy as np
import pillow_heif
import pytest
import tifffile
import toy
from PIL import Image
from server.serving import client_of, reason
from server.tiny_models import write_model

import sketchsmith
from sketchsmith.errors import SketchsmithError
from sketchsmith.images import read_image
from sketchsmith.server.model_app import model_app

pillow_heif.register_heif_opener()


def several(kind):
    first, *others = (Image.new("RGB", (32, 32), (level,) * 3) for level in (200, 0, 90))
    first.save(file := io.BytesIO(), kind, save_all=True, append_images=others)
    return file.getvalue()


@pytest.mark.parametrize("kind", ["TIFF", "HEIF", "PNG", "GIF", "WEBP", "AVIF"])
def test_several_pages_or_frames_are_not_read_as_one_picture(kind):
    with pytest.raises(SketchsmithError, match="has several"):
        read_image(several(kind))


def test_no_way_in_drops_pages(tmp_path):
    model, data = write_model(tmp_path / "model.onnx", 1), toy.write_pairs(tmp_path / "data", 4)
    (stack := data / "trainA" / "0.png").write_bytes(several("TIFF"))
    assert "has several pages" in sketchsmith.check_data(data).unreadable[0]
    for call in (
        lambda: sketchsmith.load(model)(stack),
        lambda: sketchsmith.evaluate(stack, stack, metrics="mse"),
    ):
        with pytest.raises(SketchsmithError, match="has several pages"):
            call()
    with client_of(model_app(model)) as client:
        assert "has several pages" in reason(client.post("api/translate", content=stack.read_bytes()))


def test_a_phones_jpeg_with_previews_is_one_picture():
    assert read_image(several("MPO")).mean() == pytest.approx(200, abs=1)


@pytest.mark.parametrize(
    "pages",
    [
        [(64, {}), (16, {"subfiletype": 1})],
        [(16, {"subfiletype": 1}), (64, {})],
        [(64, {"subfiletype": 1})],
        [(64, {"subifds": 1}), (32, {"subfiletype": 1})],
        [(side, {"tile": (16, 16)}) for side in (64, 32, 16)],
    ],
)
def test_thumbnails_and_pyramids_are_one_picture(pages):
    with tifffile.TiffWriter(file := io.BytesIO()) as tiff:
        for side, options in pages:
            tiff.write(np.full((side, side), side, np.uint8), metadata=None, **options)
    assert np.array_equal(read_image(file.getvalue()), np.full((64, 64, 3), 64))


def test_an_imagej_stack_that_lists_one_page_is_refused():
    tifffile.imwrite(
        file := io.BytesIO(),
        np.zeros((5, 8, 8), np.uint8),
        imagej=True,
        truncate=True,
        metadata={"axes": "ZYX"},
    )
    with pytest.raises(SketchsmithError, match="stack of 5"):
        read_image(file.getvalue())
