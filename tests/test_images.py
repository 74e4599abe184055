import io

import numpy as np
import pytest
from PIL import Image

from sketchsmith.errors import SketchsmithError
from sketchsmith.images import read_image


def saved(image, kind="PNG", **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_sixteen_bits_are_scaled_and_not_clipped(kind):
    levels = np.array([[0, 257, 32896, 65535]], np.uint16)
    assert read_image(saved(Image.fromarray(levels), kind))[0, :, 0].tolist() == [0, 1, 128, 255]


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_a_transparent_sketch_is_drawn_on_white(mode):
    ink_and_nothing = Image.fromarray(np.array([[[0, 0, 0, 255], [0, 0, 0, 0]]], np.uint8))
    assert read_image(saved(ink_and_nothing.convert(mode))).tolist() == [[[0, 0, 0], [255, 255, 255]]]


def test_exif_rotation_is_applied():
    exif = Image.Exif()
    exif[0x0112] = 6
    picture = read_image(saved(Image.fromarray(np.array([[0, 255]], np.uint8)), exif=exif))
    assert picture[..., 0].tolist() == [[0], [255]]


def test_real_image_forms_read_as_a_viewer_shows_them(real_data):
    def distance(first, second):
        return np.abs(read_image(forms / first).astype(int) - read_image(forms / second)).mean()

    forms = real_data / "image-forms"
    assert all(read_image(file).std() > 10 for file in forms.glob("*/*.*g"))
    assert all(distance("exif/Portrait_1.jpg", f"exif/Portrait_{turn}.jpg") < 5 for turn in (3, 4, 6, 8))
    assert distance("cmyk/pil_sample_cmyk.jpg", "cmyk/pil_sample_rgb.jpg") < 5


def test_bad_pictures_get_a_plain_message():
    whole = saved(Image.effect_noise((64, 64), 50))
    for source, message in [
        (b"text", "not a picture"),
        (whole[:500], "cannot be read"),
        ("nowhere.png", "No such file"),
        (np.zeros((4, 4, 3)), "uint8"),
    ]:
        with pytest.raises(SketchsmithError, match=message):
            read_image(source)
    with pytest.raises(SketchsmithError, match="limit of 1,000 pixels"):
        read_image(whole, max_pixels=1000)
