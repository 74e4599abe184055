import numpy as np
import pytest

from sketchsmith import rings
from sketchsmith.errors import SketchsmithError
from sketchsmith.rings import Ring

REGULAR = [name for name in rings.PATTERNS if name != "random"]


def stack(ring):
    """The wires' heights at each degree from the front, lowest first."""
    return np.sort(
        [ring.band.heights(each, 270 + np.arange(360.0)) for each in ring.control_points()], axis=0
    )


@pytest.mark.parametrize("pattern", REGULAR)
def test_a_pattern_shuffles_varies_locks_and_resizes(pattern):
    ring = Ring.random(3, pattern=pattern)
    assert Ring.from_json(ring.to_json()) == ring == ring.resized() == ring.varied(0, 0)
    assert len({ring.varied(seed, 1).strands for seed in range(6)}) > 2
    varied = ring.with_locks([0]).varied(1, 1)
    assert varied.strands[0].points == ring.strands[0].points
    larger = ring.resized("US 10")
    assert (larger.pattern, larger.repeats, larger.strands) == (pattern, ring.repeats, ring.strands)
    for each in (varied, ring.resized(strands=5, height=12)):
        report = rings.check(each)
        assert report.castable
        assert report.height == pytest.approx(each.height, abs=0.025)


@pytest.mark.parametrize("seed", range(4))
def test_each_pattern_has_its_symmetry(seed):
    for pattern in ("repeat", "rails"):
        repeated = stack(Ring.random(seed, pattern=pattern, repeats=3))
        assert repeated == pytest.approx(np.roll(repeated, 120, axis=1), abs=0.02)
    assert np.ptp(repeated[[0, -1]], axis=1) == pytest.approx(0, abs=1e-6), "the rails are not straight"
    mirrored = stack(Ring.random(seed, pattern="mirror", height=9))
    assert mirrored == pytest.approx(9 - mirrored[::-1], abs=0.02)
    assert mirrored[:, 1:] == pytest.approx(mirrored[:, :0:-1], abs=0.02)


@pytest.mark.parametrize(("pattern", "crossings"), [("twist", 2), ("plait", 6)])
def test_every_two_strands_cross_twice_a_repeat(pattern, crossings):
    ring = Ring.random(0, pattern=pattern, repeats=4)
    heights = np.array([ring.band.heights(each, np.arange(0.3, 360)) for each in ring.control_points()])
    above = heights[:, None] > heights
    assert (above != np.roll(above, 1, axis=2)).sum() / 2 == 4 * crossings


def test_repeats_give_way_to_height_with_a_notice_unless_they_were_stated():
    ring = Ring.random(0, pattern="twist", repeats=6)
    edit = ring.edited(height=14)
    assert edit.notice == f"To be castable, the pattern went from 6 repeats to {edit.ring.repeats}."
    with pytest.raises(SketchsmithError, match="fewer repeats"):
        ring.resized(height=14, repeats=6)


def test_another_pattern_is_drawn_round_a_locked_strand(ring):
    rails = ring.with_locks([0]).resized(pattern="rails", strands=4)
    assert rails.strands[3].points == ring.strands[0].points
    assert np.ptp(stack(rails)[[0, -1]], axis=1) == pytest.approx(0, abs=0.01)
    assert rails.with_locks([]).resized(pattern="random").points == 7


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"repeats": 3}, "no repeats"),
        ({"pattern": "twist", "points": 9}, "takes repeats"),
        ({"pattern": "plait", "strands": 2}, "3 strands or more"),
        ({"pattern": "twist", "repeats": 13}, "from 1 to 12"),
        ({"pattern": "repeats"}, "Did you mean 'repeat'"),
    ],
)
def test_a_setting_that_a_pattern_cannot_obey_is_refused(settings, message):
    with pytest.raises(SketchsmithError, match=message):
        Ring.random(0, **settings)
