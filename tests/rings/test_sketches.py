from xml.etree import ElementTree

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial import KDTree

from sketchsmith import rings
from sketchsmith.errors import SketchsmithError
from sketchsmith.rings import View
from sketchsmith.rings.rendering.camera import Camera

WAVE = 0.5 + 0.5 * np.sin(np.arange(8) * np.pi / 4)


def ink(ring, style, **options):
    return 1 - rings.sketch(ring, style, **options)[..., 0] / 255


def test_a_flat_sketch_is_the_wire_s_exact_silhouette(ring):
    view = View(70, 22, zoom=1.15, shift=(0.2, -0.1))
    camera = Camera(ring, view, 200)
    centres = camera.project(np.vstack(ring.centre_lines(0.1)))[:, :2]
    pixels = np.mgrid[:200, :200][::-1].reshape(2, -1).T + 0.5
    distances = KDTree(centres).query(pixels)[0].reshape(200, 200)
    expected = np.clip(ring.wire / 2 * camera.pixels_per_mm + 0.5 - distances, 0, 1)
    assert np.abs(ink(ring, "flat", view=view, pixels=200) - expected).max() < 0.35


def test_a_knot_sketch_cuts_a_strand_that_passes_behind(ring_of):
    ring, view = ring_of([0.1] * 8, [0.9] * 8), View(tilt=40)
    assert ndimage.label(ink(ring, "flat", view=view) > 0.5)[1] == 1
    labels, pieces = ndimage.label(ink(ring, "knot", view=view) > 0.5)
    upper = Camera(ring, view, 400).project(ring.centre_lines(0.2)[1]).astype(int)
    assert pieces == 3
    assert len(set(labels[upper[:, 1], upper[:, 0]])) == 1


def test_a_knot_sketch_leaves_no_gap_where_strands_meet(ring_of):
    ring, view = ring_of(WAVE, 1 - WAVE), View(turn=-90, tilt=15)
    x, y, _ = (
        Camera(ring, view, 400).project(np.array([[ring.band.radius, 0, ring.height / 2]]))[0].astype(int)
    )
    joint = np.s_[y - 22 : y + 22, x - 35 : x + 35]
    flat = ink(ring, "flat", view=view)[joint]
    assert flat[22, 35] == 1
    assert np.abs(ink(ring, "knot", view=view)[joint] - flat).mean() < 0.005


def test_a_depth_sketch_pales_with_distance(ring_of):
    column = ink(ring_of([0.5] * 8), "depth")[:, 200]
    assert column[200:].max() > 0.9
    assert 0.5 < column[:200].max() < 0.7


@pytest.mark.parametrize("pixels", [32, 2048])
def test_the_largest_ring_stays_in_frame_at_any_size(pixels):
    ring = rings.Ring.random(0, strands=5, points=21, height=25, wire=1, metal="platinum", size="11 mm")
    drawn = ink(ring, "depth", pixels=pixels)
    assert drawn.shape == (pixels, pixels)
    assert drawn.max() > 0.7
    assert drawn[[0, -1]].max() == drawn[:, [0, -1]].max() == 0


def test_an_svg_encloses_the_same_ink_as_the_png(ring):
    (path,) = ElementTree.fromstring(rings.sketch_svg(ring, "knot"))
    area = 0
    for loop in path.get("d").strip("MZ").split("ZM"):
        x, y = np.array([point.split(",") for point in loop.split()], float).T
        area += (x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2
    assert abs(area) / 1200**2 == pytest.approx(ink(ring, "knot").mean(), rel=0.02)


def test_refuses_a_view_or_style_that_it_cannot_draw(ring):
    with pytest.raises(SketchsmithError, match="Did you mean 'knot'"):
        rings.sketch(ring, "knott")
    with pytest.raises(SketchsmithError, match="pixels must be from 32 to 2048"):
        rings.sketch(ring, pixels=10**6)
    with pytest.raises(SketchsmithError, match="tilt must be from"):
        View(tilt=float("nan"))
