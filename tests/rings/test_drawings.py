import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import ndimage

from sketchsmith import rings
from sketchsmith.images import read_image
from sketchsmith.rings.rendering.drawings import frame_drawing


def drawn_loop(paper, colour, width, size=(900, 600), mode="RGB"):
    sheet = Image.new(mode, size, paper)
    ImageDraw.Draw(sheet).ellipse((500, 100, 800, 300), outline=colour, width=width)
    return read_image(sheet)


def photographed(picture):
    """Unevenly lit and grainy, with a speck of dirt."""
    lit = picture * np.linspace(0.6, 1, picture.shape[1])[:, None]
    lit[500:503, 50:53] = 20
    return (lit + np.random.default_rng(0).normal(0, 4, lit.shape)).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize(
    "drawing",
    [
        drawn_loop("white", "black", 14),
        drawn_loop("white", "black", 1),
        drawn_loop("white", "#bbbbbb", 3),
        drawn_loop("black", "white", 5),
        drawn_loop((0, 0, 0, 0), "black", 6, mode="RGBA"),
        photographed(drawn_loop("#b4b0a8", "#202860", 3)),
        photographed(drawn_loop("#dddddd", "#999999", 3)),
    ],
    ids=["marker", "hairline", "faint", "chalk", "transparent", "pen on grey", "pencil"],
)
def test_any_drawing_becomes_black_wire_on_white_in_the_frame(drawing):
    grey = frame_drawing(drawing, 400).sketch[..., 0]
    inked = grey < 128
    columns = np.flatnonzero(inked.any(axis=0))
    assert ndimage.label(inked)[1] == 1
    assert np.median(grey[inked]) < 10
    assert (grey[~ndimage.binary_dilation(inked, iterations=3)] == 255).all()
    assert (columns[0] + columns[-1]) / 2 == pytest.approx(200, abs=3)
    assert 300 <= np.ptp(columns) <= 325
    assert 12 <= inked[:200, 200].sum() <= 20


def test_a_depth_sketch_keeps_its_greys(ring):
    original = rings.sketch(ring, "depth")
    framed = frame_drawing(original, 400)
    assert np.abs(framed.place(framed.sketch, 400, 400).astype(int) - original).mean() < 2.5


def test_a_render_goes_back_where_the_drawing_was():
    drawing = np.kron(drawn_loop("white", "black", 14), np.ones((3, 3, 1), np.uint8))
    framed = frame_drawing(drawing, 400)
    placed = framed.place(framed.sketch, 2700, 1800)
    assert ((placed < 128) != (drawing < 128)).sum() < 0.08 * (drawing < 128).sum()


@pytest.mark.parametrize(
    "sheet",
    [
        np.full((1, 1, 3), 0, np.uint8),
        drawn_loop("white", "white", 1),
        photographed(drawn_loop("grey", "grey", 1))[:400],
    ],
    ids=["one pixel", "white", "photographed"],
)
def test_a_blank_sheet_has_no_drawing(sheet):
    assert frame_drawing(sheet, 400) is None
