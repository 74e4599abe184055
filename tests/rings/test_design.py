import json
from pathlib import Path

import numpy as np
import pytest
from scipy.interpolate import BSpline

from sketchsmith.errors import SketchsmithError
from sketchsmith.rings import Ring, check, solid
from sketchsmith.rings.geometry.curves import Band

STORED = Path(__file__).parents[1] / "fixtures" / "ring-v1.json"


@pytest.mark.parametrize("degree", [2, 3, 4, 5])
def test_strands_are_periodic_b_splines(degree):
    levels = np.random.default_rng(0).random(8)
    curve = Band(17, 10, 1.5, degree).spline(np.column_stack((np.arange(8) * 45.0, levels)), 64)
    coefficients = levels[(np.arange(8 + degree) - degree // 2) % 8]
    expected = BSpline(np.arange(-degree, 9 + degree), coefficients, degree)(np.arange(64) / 8)
    assert curve[:, 1] == pytest.approx(expected)
    assert np.diff(curve[:, 0]) == pytest.approx(360 / 64)


def test_a_seed_decides_the_ring():
    assert Ring.random(5) == Ring.random(5) != Ring.random(6)
    assert Ring.random() != Ring.random()


def test_a_saved_design_comes_back_the_same(ring, tmp_path):
    locked = ring.with_locks([1])
    assert Ring.load(locked.save(tmp_path / "ring.json")) == locked
    assert Ring.from_json(locked.model_dump_json()) == locked


def test_a_version_1_file_gives_the_solid_it_always_did():
    assert solid(Ring.load(STORED)).volume == pytest.approx(208.8, rel=2e-3)


def test_reads_a_file_saved_on_windows(tmp_path):
    path = tmp_path / "ring.json"
    path.write_text(STORED.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert Ring.load(path) == Ring.load(STORED)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 3}, "Upgrade sketchsmith"),
        ({"format": "other"}, "not a ring design"),
        ({"hieght": 9}, "Did you mean 'height'"),
        ({"wire": "thick"}, "wire: "),
        ({"wire": float("nan")}, "wire: "),
        ({"bore": 170}, "ring.json: bore must be from 11 to 26 mm"),
        ({"strands": []}, "strands must be from 1 to 5"),
        ({"strands": [{"points": [[0, 0.5]] * 6}]}, "degree past the one before"),
        ({"strands": [{"points": [[60 * n, 3] for n in range(6)]}]}, "within 0 to 1"),
        ({"metal": "x" * 200_000}, "over 100,000 bytes"),
    ],
)
def test_names_what_is_wrong_with_a_file(change, message):
    with pytest.raises(SketchsmithError, match=message):
        Ring.from_json(json.dumps(json.loads(STORED.read_text()) | change), "ring.json")


@pytest.mark.parametrize("text", ["", '{"format": "sketchs', "[1]", "[" * 50_000, b"\xff\xfe\xfd"], ids=len)
def test_refuses_a_truncated_or_foreign_file(text):
    with pytest.raises(SketchsmithError, match="not a ring design"):
        Ring.from_json(text)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"wire": 1.1}, r"too thin to cast in silver. Use a wire of 1.2 mm"),
        ({"height": 1.2}, r"Raise the height to 1.5 mm"),
        ({"height": float("nan")}, "height must be from"),
        ({"strands": 10**9}, "strands must be from 1 to 5"),
        ({"points": 4}, "points must be from 5 to 21"),
        ({"metal": "sliver"}, "Did you mean 'silver'"),
        ({"seed": -1}, "seed must be 0 or more"),
    ],
)
def test_refuses_impossible_settings_and_says_what_to_change(settings, message):
    with pytest.raises(SketchsmithError, match=message):
        Ring.random(**settings)


def test_resizing_keeps_the_pattern(ring):
    assert ring.resized() == ring
    larger = ring.resized("US 9", metal="platinum")
    assert (larger.bore, larger.metal) == (pytest.approx(18.945), "platinum")
    assert np.abs(np.array(larger.control_points()) - ring.control_points()).max() < 0.15


def test_resizing_is_repeatable_and_repairs(ring):
    settings = {"height": 5, "wire": 2.4, "strands": 5, "points": 15}
    changed = ring.resized(**settings)
    assert changed == ring.resized(**settings)
    assert [len(strand.points) for strand in changed.strands] == [15] * 5
    assert check(changed).castable


def test_variations_stray_further_with_the_amount(ring):
    def distance(amount):
        variations = np.array([ring.varied(seed, amount).control_points() for seed in range(5)])
        return np.abs(variations - ring.control_points()).mean()

    assert distance(0) < 1e-3 < distance(0.2) < distance(1) / 2


def test_a_locked_strand_never_moves(ring):
    locked = ring.with_locks([2])
    for changed in (locked.varied(1, 1.0), locked.resized(points=11), locked.resized(strands=2)):
        assert changed.strands[-1] == locked.strands[2]
        assert changed.strands[:-1] != locked.strands[:-1]


def test_says_when_locks_stand_in_the_way(ring_of):
    apart = ring_of([0] * 5, [1] * 5).with_locks([0, 1])
    with pytest.raises(SketchsmithError, match=r"do not meet.*unlock a strand"):
        apart.resized()
    with pytest.raises(SketchsmithError, match="Unlock some"):
        apart.resized(strands=1)
    with pytest.raises(SketchsmithError, match="not there"):
        apart.with_locks([2])


def test_a_version_1_file_becomes_version_2_with_nothing_changed():
    stored = json.loads(STORED.read_text())
    assert json.loads(Ring.load(STORED).to_json()).items() >= (stored | {"version": 2}).items()


@pytest.mark.parametrize("lock", range(3))
@pytest.mark.parametrize("strands", [1, 2])
def test_the_stated_height_is_the_solids_after_strands_are_dropped(ring, lock, strands):
    edit = ring.with_locks([lock]).edited(strands=strands)
    assert np.ptp(solid(edit.ring).vertices[:, 2]) == pytest.approx(edit.ring.height, abs=0.025)
    assert (f"{edit.ring.height:g} mm high" in edit.notice) == (edit.ring.height != 10)
    before, after = ring.centre_lines(0.1)[lock], edit.ring.centre_lines(0.1)[edit.ring.locks[0]]
    assert np.ptp(after[:, 2]) == pytest.approx(np.ptp(before[:, 2]), abs=0.02)


def test_an_edit_says_how_far_it_moved_the_strands(ring):
    assert ring.edited("US 9", metal="brass").notice == ""
    wavy = Ring.random(0, points=15)
    edit = wavy.edited(wire=2.2)
    stated = float(edit.notice.split()[-2])
    moved = np.abs(np.array(edit.ring.control_points()) - wavy.control_points()).max() * (10 - 2.2)
    assert 0.2 * moved < stated <= moved


def test_new_strands_take_the_current_number_of_points(ring):
    edited = ring.with_locks([2]).resized(points=11).resized(strands=5)
    assert [len(strand.points) for strand in edited.strands] == [11, 11, 7, 11, 11]


def test_an_engraving_brings_the_pad_and_has_to_fit(ring):
    engraved = ring.resized(engraving="Zoe\u0308 [1, 2 ] ♥")
    assert (engraved.pad, engraved.engraving, engraved.strands) == (True, "Zoë [1, 2 ] ♥", ring.strands)
    assert Ring.from_json(engraved.varied(1).to_json()).engraving == engraved.engraving
    assert engraved.resized(pad=False) == ring
    for settings, message in (
        ({"engraving": "x" * 19}, "19 letters, and a ring of this size has room for 18"),
        ({"engraving": "愛" * 10}, "20 letters"),
        ({"size": "11 mm"}, "room for 10"),
        ({"engraving": "a\x00"}, "one line"),
        ({"height": 3.9}, "height of 4 mm or more"),
        ({"pad": False, "engraving": "a"}, "needs the pad"),
    ):
        with pytest.raises(SketchsmithError, match=message):
            engraved.resized(**settings)
