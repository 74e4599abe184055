import json

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from rings.desks import LEFT, TOP, on_a_desk
from scipy.spatial import KDTree

from sketchsmith import rings
from sketchsmith.errors import SketchsmithError
from sketchsmith.images import write_image
from sketchsmith.rings import Ring
from sketchsmith.rings.rendering.camera import Camera
from sketchsmith.rings.rendering.sketches import Pen

RING = Ring.random(3, strands=2)
FINE = rings.sketch(RING, "flat", pixels=800, pen=Pen(width=0.15))
ANGLES = np.arange(0.0, 360, 2)


def pixels_off(found, drawn_lines):
    return KDTree(np.vstack(drawn_lines)).query(np.vstack(found.lines))[0].mean()


def lines_of(ring, pixels=800):
    return [Camera(ring, rings.View(), pixels).project(line)[:, :2] for line in ring.centre_lines(0.02)]


def heights_of(ring):
    return np.array([ring.band.heights(points, ANGLES) for points in ring.control_points()])


@pytest.mark.parametrize(("style", "strands"), [("flat", 1), ("knot", 2), ("depth", 3), ("flat", 4)])
def test_a_sketch_gives_back_its_ring(style, strands):
    ring = Ring.random(5, strands=strands, wire=1.6)
    found = rings.fit(rings.sketch(ring, style))
    assert len(found.ring.strands) == strands
    assert found.overlap > 0.95
    assert found.ring.wire == pytest.approx(1.6, abs=0.11)
    assert pixels_off(found, lines_of(ring, 400)) < 1.5
    assert rings.check(found.ring).castable


def test_the_hints_are_obeyed_and_the_true_tilt_gives_the_true_shape():
    found = rings.fit(rings.sketch(RING, "flat"), tilt=30, strands=2, metal="750 rose")
    assert (found.tilt, found.ring.metal) == (30, "rose-gold")
    assert np.abs(np.sort(heights_of(found.ring), 0) - np.sort(heights_of(RING), 0)).mean() < 0.15
    other = rings.fit(FINE, size="UK P", wire=1.7, strands=3).ring
    assert (other.bore, other.wire, len(other.strands)) == (rings.parse_size("UK P"), 1.7, 3)


@pytest.mark.parametrize(
    "desk",
    [
        {"ink": 120},
        {"ruling": "squared", "table": (20, 20, 20)},
        {"ruling": None, "table": (255, 255, 255), "ink": 120},
    ],
    ids=["pencil on ruled paper", "squared paper on black", "white table"],
)
def test_the_ring_is_found_among_table_ruling_note_and_shadow(desk):
    found = rings.fit(on_a_desk(FINE, **desk))
    assert len(found.ring.strands) == 2
    assert pixels_off(found, [line + np.array((LEFT, TOP)) for line in lines_of(RING)]) < 2.5


def test_shaky_lines_that_cross_give_wires_that_cross():
    def crossings(ring):
        is_above = np.greater(*heights_of(ring))
        return (is_above != np.roll(is_above, 1)).sum()

    ring = Ring.random(1, strands=2)
    found = rings.fit(rings.sketch(ring, "flat", pixels=800, pen=Pen(0.14, 0.04)))
    assert crossings(found.ring) == crossings(ring)


def test_a_48_megapixel_photo_is_taken(studio, tmp_path):
    Image.fromarray(on_a_desk(FINE)).resize((6200, 7750), Image.Resampling.NEAREST).save(tmp_path / "big.jpg")
    answer = studio.post("api/ring/fit", content=(tmp_path / "big.jpg").read_bytes()).json()
    assert len(answer["design"]["strands"]) == 2
    assert answer["overlap"] > 0.9


def test_a_photo_taken_sideways_is_turned_upright():
    found = rings.fit(np.rot90(FINE))
    assert (len(found.ring.strands), abs(found.roll)) == (2, pytest.approx(90, abs=2))
    assert pixels_off(found, [line[:, ::-1] * (1, -1) + (0, 800) for line in lines_of(RING)]) < 3


def test_each_photographed_drawing_is_the_ring_of_the_control(real_data):
    folder = real_data / "cases" / "photographed_drawings"
    control = rings.fit(folder / "control.jpg").ring
    for path in sorted(folder.glob("*.jpg")):
        ring = rings.fit(path).ring
        assert np.abs(np.sort(heights_of(ring), 0) - np.sort(heights_of(control), 0)).mean() < 0.5, path.name


@pytest.mark.parametrize(
    ("paint", "words"),
    [
        (lambda draw: None, "No ring was found"),
        (lambda draw: draw.ellipse((80, 120, 320, 280), "black"), "no open loop"),
        (lambda draw: draw.line((50, 100, 350, 300), "black", 6), "no open loop"),
        (
            lambda draw: draw.text((20, 120), "Boot", "black", ImageFont.load_default(150)),
            "More than one shape",
        ),
        (
            lambda draw: [draw.circle((200, 200), size, None, "black", 4) for size in (30, 90, 150)],
            "matches only",
        ),
    ],
    ids=["blank", "disc", "line", "word", "target"],
)
def test_what_is_no_ring_is_refused_with_advice(paint, words):
    sheet = Image.new("RGB", (400, 400), "white")
    paint(ImageDraw.Draw(sheet))
    with pytest.raises(SketchsmithError, match=words):
        rings.fit(sheet)


def test_a_fit_keeps_to_the_shops_choices():
    shop = rings.Shop(metals={}, sell=("platinum",), choices={"wire": (1.8, 2), "points": (5, 11)})
    rings.require_offered(rings.fit(FINE, shop=shop).ring, shop)


def test_the_command_writes_a_design_and_a_link_stands_for_it(command, tmp_path):
    drawing, out = write_image(tmp_path / "drawing.png", FINE), tmp_path / "ring.json"
    status, printed, _ = command("ring", "fit", drawing, "--out", out, "--size", "US 8", "--json")
    assert status == 0
    assert json.loads(printed).keys() >= {"tilt", "turn", "overlap"}
    assert "--force" in command("ring", "fit", drawing, "--out", out)[2]
    link = f"https://shop.example/rings/#ring={rings.to_share_code(Ring.load(out))}"
    assert command("ring", "check", link) == command("ring", "check", out)
    assert command("ring", "render", link, "--out", tmp_path / "ring.png")[0] == 0
    assert "cut short" in command("ring", "check", link[:-9])[2]
    assert "holds no design" in command("ring", "check", "https://shop.example/")[2]


def test_a_redrawn_strand_is_as_drawn_and_the_others_stay(ring):
    wave = ring.height / 2 + 3 * np.sin(3 * np.radians(ANGLES))
    before, after = heights_of(ring), heights_of(rings.redraw_strand(ring.with_locks([0]), 3, wave).ring)
    assert np.abs(after[:3] - before).max() < 0.01
    assert np.abs(after[3] - wave).max() < 0.2

    taller = rings.redraw_strand(ring, 1, wave + 3 * np.sin(np.radians(ANGLES))).ring
    assert taller.height > ring.height + 0.5
    assert np.ptp(heights_of(taller)[0] - before[0]) < 0.03
    with pytest.raises(SketchsmithError, match="locked"):
        rings.redraw_strand(ring.with_locks([1]), 1, wave)
