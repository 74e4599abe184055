import io
import zipfile

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from sketchsmith import rings
from sketchsmith.cli import main
from sketchsmith.errors import SketchsmithError
from sketchsmith.images import read_image, write_image
from sketchsmith.inference.translator import load
from sketchsmith.rings.rendering.camera import Camera
from sketchsmith.rings.rendering.pictures import DESIGN_MODEL


@pytest.fixture(scope="module")
def inked(ring):
    return rings.sketch(ring, "flat")[..., 0] < 128


def yellowness(picture):
    return picture[..., 0].astype(int) - picture[..., 2]


@pytest.mark.parametrize(
    ("design", "metal", "view"),
    [
        ({"pattern": "random"}, "white-gold", rings.View(20, 55)),
        ({"pattern": "rails", "pad": True}, "rose-gold", rings.View(30, 25, 1.15, (0.2, 0.1))),
    ],
    ids=["random", "padded, and partly out of the frame"],
)
def test_the_render_is_within_a_few_levels_of_the_traced_picture(design, metal, view):
    pytest.importorskip("mitsuba")
    ring, options = rings.Ring.random(1, **design), {"metal": metal, "light": 40, "view": view}
    inked = rings.sketch(ring, "flat", view=view)[..., 0] < 128
    error = rings.render(ring, **options) - rings.trace(ring, samples=2, **options).astype(int)
    # The sketch's model errs by about 26 levels on the metal. Some of this one's are the two samples' noise.
    assert np.abs(error[inked]).mean() < 13
    assert np.abs(error[inked].mean(axis=0)).max() < 3
    assert np.abs(error[~ndimage.binary_dilation(inked, iterations=4)]).max() <= 6


def test_the_pad_is_smooth(ring):
    padded, view = ring.resized(pad=True), rings.View(tilt=45)
    middle = padded.placed_pad().middle
    column, row, _ = Camera(padded, view, 400).project(np.array((0, padded.bore / 2, middle))).astype(int)
    face = rings.render(padded, view=view)[row - 6 : row + 6, column - 40 : column + 40].astype(float)
    assert np.abs(face - ndimage.uniform_filter(face, (3, 3, 1)))[1:-1, 1:-1].max() < 2


def test_a_model_of_sketches_still_renders_a_design(ring, inked):
    options = {"metal": "brass", "background": "white"}
    sketched = rings.render(ring, model=rings.shipped_model(), **options).astype(int)
    assert 5 < np.abs(sketched - rings.render(ring, **options))[inked].mean() < 30
    assert (sketched[0] == 255).all()
    with pytest.raises(SketchsmithError, match="cannot render a drawing"):
        rings.render_sketch(rings.sketch(ring), model=load(DESIGN_MODEL))


def test_metal_and_light_steer_the_render(ring, inked):
    assert yellowness(rings.render(ring, metal="brass"))[inked].mean() > 50
    assert abs(yellowness(rings.render(ring))[inked].mean()) < 15
    assert np.abs(rings.render(ring, light=-60).astype(int) - rings.render(ring, light=60))[inked].mean() > 6
    with pytest.raises(SketchsmithError, match="light must be from -60 to 60"):
        rings.render(ring, light=90)


def test_a_sketch_file_becomes_metal_where_it_was_drawn(ring, inked, tmp_path):
    sheet = np.pad(rings.sketch(ring, "knot"), ((0, 100), (300, 0), (0, 0)), constant_values=255) // 4 * 3
    source, out = write_image(tmp_path / "grey paper.jpg", sheet), tmp_path / "gold.png"
    assert main(["ring", "render", str(source), "--out", str(out), "--metal", "yellow-gold"]) == 0
    gold = yellowness(read_image(out)) > 25
    expected = np.pad(inked, ((0, 100), (300, 0)))
    assert (gold & expected).sum() / (gold | expected).sum() > 0.75


def test_a_blank_sheet_gives_the_bare_table():
    assert rings.render_sketch(np.full((1, 2, 3), 255, np.uint8)).tolist() == [[list(rings.BACKDROP)] * 2]


def test_a_turntable_is_an_animation_of_one_turn(ring, tmp_path):
    design, out = ring.save(tmp_path / "ring.json"), tmp_path / "turn.png"
    assert main(["ring", "render", str(design), "--out", str(out), "--turntable", "4"]) == 0
    with Image.open(out) as animation:
        assert animation.n_frames == 4
        animation.seek(3)
        assert (read_image(animation) == rings.render(ring, view=rings.View(turn=270))).all()


def test_the_order_pack_holds_the_ring_and_keeps_text_as_text(ring):
    shop = rings.STANDARD_SHOP.model_copy(update={"name": "<i>Ore & Co</i>"})
    order = zipfile.ZipFile(io.BytesIO(rings.pack(ring, shop, note="<script>$5</script>")))
    sheet = order.read("job-sheet.html").decode()
    assert order.read("ring.stl") == rings.export(ring, "stl")
    assert order.read("ring.3mf") == rings.export(ring, "3mf")
    assert rings.Ring.from_json(order.read("ring.json")) == ring
    assert read_image(order.read("ring.png")).shape == (400, 400, 3)
    for text in (
        "&lt;script&gt;$5",
        "&lt;i&gt;Ore &amp; Co",
        "17.32 mm (US 7",
        f"{rings.weight(ring):.2f} g",
    ):
        assert text in sheet
