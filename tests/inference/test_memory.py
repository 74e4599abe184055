import tracemalloc

import numpy as np
import pytest
from PIL import Image

from sketchsmith.images import Raster, read_raster
from sketchsmith.inference.encoding import LUMA, Encoding

COLOUR = np.random.default_rng(0).integers(0, 256, (2001, 3000, 3), np.uint8)
GREY, RANGED = Encoding(channels=1, grey_as_rgb=False), Encoding(low=(0, 0, 0), high=(255, 255, 255))


@pytest.mark.parametrize(
    ("convert", "given", "expected"),
    [
        (read_raster, lambda: Image.fromarray(COLOUR), lambda: COLOUR),
        (RANGED.decode, lambda: RANGED.encode(Raster(COLOUR)), lambda: COLOUR),
        (lambda one: Raster(GREY.encode(one)), lambda: Raster(COLOUR), lambda: (COLOUR @ LUMA)[..., None]),
    ],
)
def test_a_large_picture_is_converted_without_a_copy_of_it(convert, given, expected):
    source = given()
    tracemalloc.start()
    try:
        samples = convert(source).samples
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert np.abs(samples - np.float32(expected())).max() < 0.501
    assert peak < samples.nbytes + 0.8 * COLOUR.nbytes
