import io
import math
import zipfile

import numpy as np
import pytest
import trimesh
from scipy.spatial import KDTree

from sketchsmith import rings
from sketchsmith.errors import SketchsmithError
from sketchsmith.rings import Ring, Shop
from sketchsmith.rings.casting import checks
from sketchsmith.rings.geometry.strength import strength


def read_back(ring, kind, shop=rings.STANDARD_SHOP):
    return trimesh.load_mesh(io.BytesIO(rings.export(ring, kind, shop)), file_type=kind)


@pytest.mark.parametrize(
    "settings",
    [
        {"strands": 1},
        {"strands": 2, "points": 5, "height": 25},
        {"strands": 5, "points": 21, "size": "11 mm"},
        {"strands": 4, "points": 13, "wire": 4, "degree": 2, "height": 20},
        {"strands": 3, "height": 1.5},
        {"strands": 5, "height": 1.55},
        {"pattern": "rails", "strands": 5, "wire": 4, "size": "11 mm", "pad": True},
        {"strands": 5, "wire": 1, "height": 3, "metal": "platinum", "size": "26 mm", "degree": 5},
    ],
)
def test_extreme_settings_give_one_closed_solid_of_the_right_size(settings):
    ring = Ring.random(0, **settings)
    mesh = read_back(ring, "stl")
    assert mesh.is_volume
    assert mesh.body_count == 1
    assert 2 * np.hypot(*mesh.vertices[:, :2].T).min() == pytest.approx(ring.bore, abs=0.02)
    assert mesh.extents[2] == pytest.approx(ring.height, abs=0.03)


def test_no_edge_is_short_enough_to_collapse_in_a_file():
    ring = Ring.random(909, size="19 mm", wire=2.07, height=7.57, strands=2, points=21, degree=5)
    assert read_back(ring, "stl").edges_unique_length.min() > 1e-4


@pytest.mark.parametrize(
    ("strands", "wire", "failing"),
    [
        ([[0] * 5, [0.2] * 5], 1.5, {"one piece", "joints", "strength"}),
        ([[0] * 5, [0.14] * 5], 1.5, {"joints"}),
        ([[0, 1] * 10], 2.5, {"bends"}),
        ([[0] * 5], 1.0, {"wire"}),
    ],
    ids=["apart", "graze", "fold", "thin"],
)
def test_check_names_each_fault_and_export_refuses_it(ring_of, strands, wire, failing):
    faulty = ring_of(*strands, wire=wire)
    report = rings.check(faulty)
    assert {finding.name for finding in report.findings if not finding.passed} == failing
    with pytest.raises(SketchsmithError, match="cannot be cast"):
        rings.export(faulty, "stl")
    assert rings.check(faulty.resized(wire=max(wire, 1.5))).castable


def test_an_edit_joins_steep_wires_that_turn_away_before_they_meet():
    angles = (61.601, 135.382, 153.61, 246.927, 344.859)
    levels = ((0.715, 0.859, -0.268, 0.753, -0.127), (0.933, 1.053, 0.115, 0.965, 0.233))
    strands = [{"points": list(zip(angles, each, strict=True))} for each in levels]
    grazing = Ring(bore=13.447, height=23.94, wire=1.668, degree=2, strands=strands)
    shop = rings.Shop(limits={"min_strength": 0.01})
    assert [each.name for each in rings.check(grazing, shop).findings if not each.passed] == ["joints"]
    assert rings.check(grazing.edited(shop=shop).ring, shop).castable


def test_shared_metal_is_weighed_once(ring_of):
    torus = 2 * math.pi**2 * (17.3 + 1.5) / 2 * 0.75**2
    for copies in (1, 2):
        assert rings.weight(ring_of(*[[0.5] * 6] * copies)) == pytest.approx(torus * 10.36e-3, rel=0.01)


@pytest.mark.parametrize("kind", ["obj", "3mf"])
def test_casting_formats_hold_the_same_solid_in_millimetres(ring, kind):
    mesh = read_back(ring, kind)
    assert mesh.is_volume
    assert mesh.volume == pytest.approx(rings.solid(ring).volume, rel=1e-4)


def test_3mf_states_its_unit(ring):
    assert b'unit="millimeter"' in zipfile.ZipFile(io.BytesIO(rings.export(ring, "3mf"))).read(
        "3D/3dmodel.model"
    )


def test_glb_is_in_metres_with_y_up(ring):
    mesh = read_back(ring, "glb")
    assert mesh.extents == pytest.approx([0.02032, 0.010, 0.02032], abs=3e-5)
    assert mesh.bounds[0, 1] == pytest.approx(0, abs=2e-5)
    assert mesh.volume == pytest.approx(rings.solid(ring).volume * 1e-9, rel=1e-3)


def test_allowances_grow_the_pattern_and_not_the_ring(ring):
    shop = Shop(allowances={"shrinkage_percent": 2, "polish": 0.1})
    bore = 2 * np.hypot(*read_back(ring, "stl", shop).vertices[:, :2].T).min()
    assert bore * 0.98 + 0.2 == pytest.approx(ring.bore, abs=0.005)
    on_the_finished_ring = {"exclude": {"findings", "cast_weight"}}
    assert rings.check(ring, shop).model_dump(**on_the_finished_ring) == rings.check(ring).model_dump(
        **on_the_finished_ring
    )


@pytest.mark.parametrize(
    ("gap", "polish", "windows"), [(0.15, 0, 0), (0.35, 0, 1), (0.35, 0.1, 0), (0.8, 0.25, 1)]
)
def test_a_window_is_filled_when_the_file_would_leave_it_too_narrow(ring_of, gap, polish, windows):
    apart = (1.5 + gap) / 10
    ring = ring_of([0] * 8, [0] * 4 + [apart] * 4)
    mesh = read_back(ring, "stl", Shop(allowances={"polish": polish}))
    assert mesh.is_volume
    assert mesh.euler_number == -2 * windows


@pytest.mark.parametrize("gap", [0.247, 0.249, 0.251])
def test_a_gap_as_wide_as_the_blend_is_either_filled_or_clear(ring_of, gap):
    assert rings.check(ring_of([0] * 8, [0] * 4 + [(1.5 + gap) / 10] * 4)).castable


def test_the_check_measures_the_file_with_its_allowances(ring_of, monkeypatch):
    ring = ring_of([0] * 8, [0] * 4 + [0.185] * 4)
    finished = rings.solid(ring)
    monkeypatch.setattr(checks, "solid", lambda *_: finished)
    shop = Shop(allowances={"polish": 0.1}, limits={"min_gap": 0.4})
    assert {each.name for each in checks.inspect(ring, shop) if not each.passed} == {"bore", "openings"}
    assert finished.narrowest_opening(1) == pytest.approx(0.25, abs=0.03)


def test_the_solid_is_the_wires_and_only_their_blends(ring):
    body = rings.solid(ring)
    centres = KDTree(np.vstack(ring.centre_lines(0.02)))
    proud = centres.query(body.vertices[body.faces].mean(axis=1))[0] - ring.wire / 2
    assert proud.min() > -0.025
    assert 0.05 < proud.max() < 0.13
    assert np.median(np.abs(proud)) < 0.006


def test_a_groove_is_blended_to_the_casters_radius(ring_of):
    body = rings.solid(ring_of([0] * 5, [0.07] * 5))
    radii, middle = np.hypot(*body.vertices[:, :2].T), np.abs(body.vertices[:, 2] - 1.1) < 0.01
    under_a_ball = math.sqrt((0.75 + 0.125) ** 2 - 0.35**2) - 0.125
    assert middle.any()
    assert np.abs(radii[middle] - 9.4) == pytest.approx(under_a_ball, abs=0.004)


def test_the_frame_agrees_with_the_formula_for_a_plain_band(ring_of):
    for wire, copies in ((1, 1), (2, 1), (1, 3)):
        ring = ring_of(*[[0] * 5] * copies, wire=wire)
        expected = copies * wire**4 * ((17.3 + 1) / (17.3 + wire)) ** 3
        assert strength(ring.band, ring.control_points()).least == pytest.approx(expected, rel=0.03)


def test_two_hoops_with_one_joint_are_weak_along_the_finger(ring_of):
    spring = ring_of([0] * 8, [1] * 5 + [0] * 3)
    frame = strength(spring.band, spring.control_points())
    assert frame.along < 0.35 and frame.across > 2


def test_a_paperclip_is_refused_unless_the_shop_allows_it(tmp_path):
    paperclip = {"strands": 1, "height": 25, "wire": 1, "points": 13, "metal": "platinum"}
    with pytest.raises(rings.TooWeak, match="Use a thicker wire"):
        Ring.random(0, **paperclip)
    lenient = Shop(limits={"min_strength": 0})
    stored = Ring.load(Ring.random(0, **paperclip, shop=lenient).save(tmp_path / "old.json"))
    assert [each.name for each in rings.check(stored).findings if not each.passed] == ["strength"]
    assert rings.check(stored, lenient).castable


@pytest.mark.parametrize("strands", [2, 3])
def test_rings_with_the_measurements_of_the_studys_own_are_strong_enough(strands):
    lenient = Shop(limits={"min_strength": 0})
    for seed in range(3):
        ring = Ring.random(seed, size="18.95 mm", wire=1.35, height=12.5, strands=strands, shop=lenient)
        assert rings.check(ring).castable


@pytest.mark.parametrize(
    "settings", [{"strands": 1, "height": 14, "wire": 2}, {"pattern": "rails", "height": 12}]
)
def test_the_pad_is_a_smooth_face_on_the_bore_inside_the_back(settings):
    ring = Ring.random(2, **settings, pad=True)
    mesh, pad = read_back(ring, "stl"), ring.placed_pad()
    x, y, z = mesh.triangles_center.T
    on_pad = (np.abs(np.arctan2(x, y)) < 5 / (ring.bore / 2)) & (np.abs(z - pad.middle) < 1.25)
    on_bore = np.abs(np.hypot(x, y) - ring.bore / 2) < 0.004
    assert mesh.body_count == 1
    assert mesh.area_faces[on_pad & on_bore].sum() == pytest.approx(10 * 2.5, rel=0.03)


def test_the_curves_are_closed_lines_through_the_wires(ring):
    words = rings.export(ring.resized(pad=True), "dxf").decode().split()
    pairs = list(zip(words[::2], words[1::2], strict=True))
    assert {value for code, value in pairs if code == "8"} == {"STRAND_1", "STRAND_2", "STRAND_3", "PAD"}
    assert pairs.count(("0", "POLYLINE")) == pairs.count(("70", "9")) == 4
    points = np.array([value for code, value in pairs if code in ("10", "20", "30")], float).reshape(-1, 3)
    points = points[points.any(axis=1)]
    assert np.hypot(*points[:, :2].T) == pytest.approx((ring.bore + ring.wire) / 2, abs=1e-4)
    assert np.ptp(points[:, 2]) == pytest.approx(ring.height - ring.wire, abs=0.01)


def test_the_job_sheet_has_the_order_as_placed_and_no_price():
    shop = Shop(
        currency="EUR", labour=777, metals={"silver": {"price_per_gram": 0}}, contact={"phone": "<1>"}
    )
    ring = Ring.random(1, size="UK O", engraving=" A  & <b> ")

    def sheet(**options):
        return zipfile.ZipFile(io.BytesIO(rings.pack(ring, shop, **options))).read("job-sheet.html").decode()

    for text in ("<strong>UK O</strong>", "<td>A &amp; &lt;b&gt;</td>", "&lt;1&gt;"):
        assert text in sheet()
    assert "777.00" not in sheet()
    assert "Job sheet R-7<" in sheet(reference="R-7")
    assert "17.51 mm, nearest to US 7.25" in sheet(size_system="US")
