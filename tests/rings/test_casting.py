import io
import math
import zipfile

import numpy as np
import pytest
import trimesh

from sketchsmith import rings
from sketchsmith.errors import SketchsmithError
from sketchsmith.rings import Ring, Shop


def read_back(ring, kind, shop=rings.STANDARD_SHOP):
    return trimesh.load_mesh(io.BytesIO(rings.export(ring, kind, shop)), file_type=kind)


def shop_from(tmp_path, text):
    path = tmp_path / "shop.toml"
    path.write_text(text, encoding="utf-8-sig")
    return Shop.load(path)


@pytest.mark.parametrize(
    "settings",
    [
        {"strands": 1},
        {"strands": 2, "points": 5, "height": 25},
        {"strands": 5, "points": 21, "size": "11 mm"},
        {"strands": 4, "points": 13, "wire": 4, "degree": 2, "height": 20},
        {"strands": 3, "height": 1.5},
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


def test_there_is_no_price_until_the_shop_sets_a_rate(ring, tmp_path):
    shop = shop_from(tmp_path, "labour = 40\nmarkup_percent = 50\n[metals.silver]\nprice_per_gram = 2")
    assert rings.price(ring) is None
    assert rings.price(ring, shop) == pytest.approx((2 * rings.weight(ring) + 40) * 1.5, abs=0.01)


def test_a_shop_adds_metals_and_sets_limits(tmp_path):
    shop = shop_from(tmp_path, '[metals.bronze]\ndensity = 8.8\nlook = "rose-gold"\nmin_wire = 2')
    assert rings.check(Ring.random(0, metal="bronze", wire=2, shop=shop), shop).castable
    with pytest.raises(SketchsmithError, match="wire of 2 mm or more"):
        Ring.random(0, metal="bronze", shop=shop)


def test_allowances_grow_the_pattern_and_not_the_ring(ring, tmp_path):
    shop = shop_from(tmp_path, "[allowances]\nshrinkage_percent = 2\npolish = 0.1")
    bore = 2 * np.hypot(*read_back(ring, "stl", shop).vertices[:, :2].T).min()
    assert bore * 0.98 + 0.2 == pytest.approx(ring.bore, abs=0.005)
    on_the_finished_ring = {"exclude": {"findings", "cast_weight"}}
    assert rings.check(ring, shop).model_dump(**on_the_finished_ring) == rings.check(ring).model_dump(
        **on_the_finished_ring
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("labor = 3", "Did you mean 'labour'"),
        ("[metals.sliver]\nprice_per_gram = 1", "Did you mean 'silver'"),
        ("[metals.silver]\nprice_per_gram = -1", "metals.silver.price_per_gram"),
        ("metals = 3", "metals: "),
        ("version = 9", "Upgrade sketchsmith"),
        ("labour =", "not valid TOML"),
    ],
)
def test_names_what_is_wrong_with_a_shop_file(tmp_path, text, message):
    with pytest.raises(SketchsmithError, match=message):
        shop_from(tmp_path, text)
