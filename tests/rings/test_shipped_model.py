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


@pytest.fixture(scope="module")
def inked(ring):
    return rings.sketch(ring, "flat")[..., 0] < 128


def yellowness(picture):
    return picture[..., 0].astype(int) - picture[..., 2]


@pytest.mark.parametrize("pattern", ["random", "rails"])
def test_the_render_has_the_traced_pictures_reflections_colour_and_table(pattern):
    pytest.importorskip("mitsuba")
    ring, options = rings.Ring.random(1, pattern=pattern), {"metal": "rose-gold", "light": 40}
    inked = rings.sketch(ring, "flat")[..., 0] < 128
    traced, rendered = rings.trace(ring, samples=4, **options).astype(int), rings.render(ring, **options)

    def agreement(picture):
        return np.corrcoef(picture[inked].mean(axis=1), traced[inked].mean(axis=1))[0, 1]

    # The model scores about 0.85. Copying its input, misplacing it or ignoring the light scores 0.1 to 0.45.
    broken = (
        rings.sketch(ring),
        np.roll(rendered, 5, axis=0),
        rings.render(ring, **options | {"light": -40}),
    )
    assert agreement(rendered) > 0.65 > max(map(agreement, broken))
    assert rendered[inked].mean(axis=0) == pytest.approx(traced[inked].mean(axis=0), abs=12)
    assert np.abs(rendered - traced)[~ndimage.binary_dilation(inked, iterations=2)].mean() < 4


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
