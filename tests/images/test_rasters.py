"""Every band as it is stored, and back into a file."""

import io

import numpy as np
import pytest
import tifffile
from PIL import Image

from sketchsmith.errors import SketchsmithError
from sketchsmith.images import (
    Raster,
    encode_image,
    list_images,
    read_pages,
    read_raster,
    read_samples,
    write_tiff,
)


def noise(channels, dtype="u2", shape=(40, 36)):
    return (np.random.default_rng(0).random((*shape, channels)) * 120).astype(dtype)


def tiff(array, **options):
    tifffile.imwrite(file := io.BytesIO(), array, **options)
    return file.getvalue()


@pytest.mark.parametrize("dtype", ["u1", "u2", "i2", "f4"])
@pytest.mark.parametrize(
    ("channels", "first", "options"),
    [
        (4, False, {"photometric": "minisblack", "planarconfig": "contig"}),
        (4, True, {"photometric": "minisblack", "planarconfig": "separate"}),
        (3, True, {"photometric": "rgb", "planarconfig": "separate"}),
        (4, False, {"photometric": "rgb", "extrasamples": ["unspecified"], "compression": "lzw"}),
        (6, True, {"imagej": True, "metadata": {"axes": "CYX"}}),
        (2, True, {"ome": True, "metadata": {"axes": "CYX"}}),
        (32, False, {"photometric": "minisblack"}),
        (1, False, {"byteorder": ">"}),
    ],
)
def test_each_form_of_tiff_gives_its_bands_and_is_written_back_alike(dtype, channels, first, options):
    bands = noise(channels, dtype)
    raster = read_raster(tiff(bands.transpose(2, 0, 1) if first else bands.squeeze(), **options))
    for again in (raster, *(read_raster(encode_image(raster, suffix)) for suffix in (".tif", ".npy"))):
        assert (
            again.samples.dtype == dtype and np.array_equal(again.samples, bands) and again.layout != "alpha"
        )


def test_a_band_is_opacity_only_where_the_file_says_so():
    clear = np.zeros((4, 4, 4), np.uint8)
    assert (read_samples(tiff(clear, photometric="rgb", extrasamples=["unassalpha"])) == 255).all()
    assert (read_samples(tiff(clear, photometric="rgb", extrasamples=["unspecified"])) == 0).all()


def test_a_hyperstack_is_read_and_written_slice_by_slice(tmp_path):
    stack = noise(6).transpose(2, 0, 1).reshape(3, 2, 40, 36)
    tifffile.imwrite(tmp_path / "in.tif", stack, imagej=True, metadata={"axes": "TCYX"})
    pages = list(read_pages(tmp_path / "in.tif"))
    assert [page.samples.shape for page in pages] == [(40, 36, 2)] * 3
    write_tiff(tmp_path / "out.tif", pages, 3)
    with tifffile.TiffFile(tmp_path / "out.tif") as written:
        assert written.series[0].axes == "TCYX" and np.array_equal(written.asarray(), stack)


def test_holes_in_float_data_take_their_neighbours_values():
    depth = np.array([[1, np.nan, np.inf, 4]], np.float32)
    assert read_raster(tiff(depth)).samples.ravel().tolist() == [1, 1, 4, 4]


def test_a_palette_file_keeps_its_indices():
    image = Image.fromarray(np.uint8([[0, 3], [2, 3]]))
    image.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0, 128, 128, 0])
    image.save(file := io.BytesIO(), "PNG")
    assert np.array_equal(Image.open(io.BytesIO(encode_image(read_raster(file.getvalue())))), image)


def test_what_cannot_be_read_or_held_gets_a_plain_message():
    def npy(array):
        np.save(file := io.BytesIO(), array, allow_pickle=True)
        return file.getvalue()

    for content, message in [
        (npy(np.array([{}])), "cannot be read"),
        (npy(np.zeros(9)), "not a picture"),
        (npy(noise(3))[:300], "cannot be read"),
        (tiff(noise(33), photometric="minisblack", planarconfig="contig"), "limit is 32"),
        (tiff(noise(1, "f4")[..., 0])[:900], "cannot be read"),
    ]:
        with pytest.raises(SketchsmithError, match=message):
            read_raster(content)
    for content in (npy(noise(8)), tiff(noise(8), photometric="minisblack", planarconfig="contig")):
        with pytest.raises(SketchsmithError, match="limit of 2,000"):
            read_raster(content, max_pixels=2000)
    with pytest.raises(SketchsmithError, match="Use TIFF or NPY"):
        encode_image(Raster(noise(1, "f4")), ".png")


def test_an_array_beside_a_picture_of_its_name_is_not_listed(tmp_path):
    for name in ("a.png", "a.npy", "b.npy"):
        (tmp_path / name).touch()
    assert [file.name for file in list_images(tmp_path)] == ["a.png", "b.npy"]
