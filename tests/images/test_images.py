import io

import numpy as np
import pytest
from PIL import Image, ImageCms

from sketchsmith.errors import SketchsmithError
from sketchsmith.images import encode_image, read_image, read_samples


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
        (np.zeros((4, 4, 3), int), "uint8"),
        (np.full((4, 4, 3), 200.0), "not within 0 to 1"),
    ]:
        with pytest.raises(SketchsmithError, match=message):
            read_image(source)
    with pytest.raises(SketchsmithError, match="limit of 1,000 pixels"):
        read_image(whole, max_pixels=1000)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("channels", [1, 3])
def test_every_bit_survives_writing_and_reading(suffix, channels):
    samples = np.random.default_rng(0).integers(0, 65536, (5, 7, channels), np.uint16)
    read = read_samples(encode_image(samples, suffix))
    assert read.dtype == np.uint16 and np.array_equal(read, samples)


@pytest.mark.parametrize("shape", [(5, 7), (1, 7, 3), (5, 1, 3)])
def test_a_picture_with_an_axis_of_one_is_written(shape):
    samples = np.random.default_rng(0).integers(0, 256, shape[::-1], np.uint8).T
    assert np.array_equal(read_samples(encode_image(samples)).squeeze(), samples.squeeze())


@pytest.mark.parametrize("orientation", range(1, 9))
def test_deep_colour_turns_as_eight_bit_colour_does(orientation):
    import tifffile

    picture, turned = np.random.default_rng(0).integers(0, 256, (5, 7, 3), np.uint8), []
    for samples in (picture, picture.astype(np.uint16) * 257):
        tifffile.imwrite(file := io.BytesIO(), samples, extratags=[(0x0112, "H", 1, orientation)])
        turned.append(read_image(file.getvalue()))
    assert np.array_equal(*turned)


def test_a_colour_profile_is_applied():
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    red, blue = profile.index(b"rXYZ"), profile.index(b"bXYZ")
    profile[red], profile[blue] = ord("b"), ord("r")  # The same space, with red and blue exchanged.
    shown = read_image(saved(Image.new("RGB", (2, 2), (200, 0, 0)), icc_profile=bytes(profile)))
    assert shown[0, 0].tolist() == pytest.approx((0, 0, 200), abs=3)


def test_a_phone_photo_is_read_or_gets_the_line_that_installs_support(monkeypatch):
    import pillow_heif

    pillow_heif.from_pillow(Image.new("RGB", (64, 48), (200, 40, 90))).save(file := io.BytesIO(), quality=90)
    picture = read_image(file.getvalue())
    assert picture.shape == (48, 64, 3) and picture[20, 20].tolist() == pytest.approx((200, 40, 90), abs=4)
    monkeypatch.setattr("sketchsmith.errors.find_spec", lambda _: None)
    with pytest.raises(SketchsmithError, match=r'pip install "\.\[heic\]"'):
        read_image(file.getvalue())


def test_values_that_would_be_clipped_are_refused():
    with pytest.raises(SketchsmithError, match="from 0 to 300"):
        read_image(saved(Image.fromarray(np.array([[0, 300]], np.float32)), "TIFF"))


def test_png_forms_match_an_independent_decoder(real_data):
    import imagecodecs

    for file in (real_data / "image-forms" / "pngsuite").glob("b*.png"):
        decoded = np.atleast_3d(imagecodecs.png_decode(file.read_bytes()))
        levels = decoded / np.iinfo(decoded.dtype).max
        if levels.shape[2] % 2 == 0:
            levels = 1 - (1 - levels[..., :-1]) * levels[..., -1:]
        assert np.abs(read_image(file) - 255 * levels).max() <= 0.51, file.name
