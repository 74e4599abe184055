from itertools import combinations

import numpy as np
import pytest
from scipy import ndimage

from sketchsmith import rings
from sketchsmith.errors import SketchsmithError
from sketchsmith.images import read_image

SMALL = {"pixels": 128, "samples": 4}


@pytest.fixture(params=["neural", "traced"])
def engine(request):
    if request.param == "traced":
        pytest.importorskip("mitsuba")
    return request.param


def test_a_transparent_picture_laid_on_white_is_the_white_one(ring, engine):
    white = rings.render(ring, engine=engine, background="white", **SMALL)
    colour, alpha = np.split(
        rings.render(ring, engine=engine, background="transparent", **SMALL) / 255, [3], 2
    )
    inked = ndimage.binary_erosion(rings.sketch(ring, "flat", pixels=128)[..., 0] < 128)
    assert (white[[0, -1]] == 255).all() and (alpha[[0, -1]] == 0).all()
    assert alpha[inked].mean() > 0.98
    assert np.abs(255 * (colour * alpha + 1 - alpha) - white).mean() < 1


def test_alloys_of_one_look_can_be_told_apart(ring, engine):
    inked = rings.sketch(ring, "flat", pixels=128)[..., 0] < 128
    names = ("yellow-gold", "yellow-gold-14k", "brass", "white-gold", "platinum", "silver")
    colours = [rings.render(ring, engine=engine, metal=name, **SMALL)[inked].mean(axis=0) for name in names]
    assert min(np.linalg.norm(one - other) for one, other in combinations(colours, 2)) > 8


@pytest.mark.parametrize(("name", "height"), [("top", 20.32), ("side", 10), ("upright", None)])
def test_each_view_shows_the_whole_ring_where_its_sketch_does(ring, name, height):
    pytest.importorskip("mitsuba")
    ring, view = ring.resized(pad=True), rings.VIEWS[name]
    alpha = rings.render(ring, engine=None, view=view, background="transparent", **SMALL)[..., 3]
    metal, inked = alpha > 150, rings.sketch(ring, "flat", view=view, pixels=128)[..., 0] < 128
    assert (metal & inked).sum() / (metal | inked).sum() > 0.88
    assert max(alpha[[0, -1]].max(), alpha[:, [0, -1]].max()) <= 1
    shape = metal.any(axis=1).sum() / metal.any(axis=0).sum()
    assert shape > 1.05 if height is None else shape == pytest.approx(height / 20.32, abs=0.03)
    with pytest.raises(SketchsmithError, match="Trace other views"):
        rings.render(ring, view=view)


def test_a_folder_is_read_whole_before_any_picture_is_written(ring, tmp_path):
    designs, out = tmp_path / "designs", tmp_path / "pictures"
    ring.save(designs / "a.b.json")
    (designs / "._a.json").write_text("a Mac's litter")
    (designs / "z.json").write_text("{}")
    with pytest.raises(SketchsmithError, match=r"z\.json is not a ring design"):
        rings.render_folder(designs, out)
    assert not out.exists()
    ring.resized(metal="brass").save(designs / "z.json")
    assert rings.render_folder(designs, out, pixels=64) == [out / "a.b.png", out / "z.png"]
    assert (read_image(out / "z.png") == rings.render(ring, metal="brass", pixels=64)).all()
    (out / "z.png").write_text("retouched")
    with pytest.raises(SketchsmithError, match="has changed"):
        rings.render_folder(designs, out, pixels=64)
