"""How many strands a drawing has, and which way each goes at a crossing."""

from itertools import combinations, combinations_with_replacement

import numpy as np
from scipy.ndimage import gaussian_filter1d

from sketchsmith.rings.fitting.loops import ROUGHNESS, Loops, mirrored, misfit, refined, series_of
from sketchsmith.rings.fitting.outline import Outline
from sketchsmith.rings.fitting.paths import PathFinder
from sketchsmith.rings.geometry.curves import Floats, ahead, behind

# These are falls in misfit. A strand that is all in sight gives about 20.
_PLAIN_GAIN = 6.0  # Less may come from a wrong turn of another strand.
_SURE_GAIN = 2.0
# Three strands can all but hide a fourth. It counts if it removes most of the little misfit that is left.
_LEAST_GAINS, _LEAST_RATIO = {2: _SURE_GAIN, 3: 0.4, 4: 0.15, 5: 0.2}, 1.55
_TOUCHING = 2.5  # In radii of the wire.
_REROUTED = 3
_KINK = 6e-6  # Harmonics past about the seventh count in full as kinks.
_FADE = 1.0  # Samples.
_SWAPS = 12
_STRIDE = 4


def trace_strands(outline: Outline, counts: range) -> Loops:
    """The fewest strands, within `counts`, that explain the ink."""
    finder = PathFinder(outline)

    def with_one_more(loops: Loops) -> tuple[Loops, float]:
        loops = refined(loops.plus(finder.next_strand(loops)), outline, steps=2, finest=0.35)
        loops = refined(_untangled(loops), outline, steps=3)
        return loops, misfit(loops, outline)

    def rerouted(loops: Loops, error: float) -> tuple[Loops, float]:
        """The early strands chose their ways before the others were known."""
        for _ in range(min(len(loops), _REROUTED) if len(loops) > 1 else 0):
            trial, trial_error = with_one_more(loops.without(0))
            if trial_error < error:
                loops, error = trial, trial_error
            else:
                loops = loops.with_rows(np.roll(loops.rows, -1, axis=0))
        return loops, error

    loops, error = with_one_more(Loops.none_on(outline))
    while len(loops) < counts[-1]:
        is_needed = len(loops) < counts[0]
        if not is_needed and error < _LEAST_GAINS[len(loops) + 1]:
            break
        more, less = with_one_more(loops)
        if not is_needed and error - less < _PLAIN_GAIN:
            if _is_worth_it(len(more), error, less) or error > _SURE_GAIN:
                loops, error = rerouted(loops, error)
            if not _is_worth_it(len(more), error, less):
                break
        loops, error = more, less
    # Where no ring fits exactly, as in perspective or by hand, chasing the ink would kink the wires.
    looseness = np.clip(error / len(loops) - 0.2, 0, 1.5)
    return refined(loops, outline, steps=3, smoothing=1 + 60 * looseness**3)


def rough_misfit(outline: Outline) -> float:
    """A quick measure of how ill the ink suits an upright ring: the share that two strands leave."""
    finder, loops = PathFinder(outline), Loops.none_on(outline)
    if loops.radius < 2 * outline.radius:
        return np.inf
    for _ in range(2):
        loops = refined(loops.plus(finder.next_strand(loops)), outline, steps=2, finest=0.35)
    return misfit(loops, outline) * loops.radius / len(outline.points)


def _is_worth_it(count: int, without: float, with_it: float) -> bool:
    return without > min(with_it + _SURE_GAIN, _LEAST_RATIO * with_it + _LEAST_GAINS[count])


def _untangled(loops: Loops) -> Loops:
    """Swap stretches between two crossings, for as long as that makes the strands smoother."""
    rows = loops.rows[:, ::_STRIDE].copy()
    for _ in range(_SWAPS):
        gain, swap = 0.0, None
        for one, two in combinations_with_replacement(range(len(rows)), 2):
            for other in (mirrored(rows[two]), rows[two])[: 1 + (one != two)]:
                stretches = _stretches(rows[one], other, _TOUCHING * loops.wire_radius, one == two)
                if len(stretches):
                    # Faded in, since two strands that should cross have been rounded off, and only come near.
                    moves = gaussian_filter1d(stretches * 1.0, _FADE, mode="wrap") * (other - rows[one])
                    pair = np.stack((rows[one] + moves, other - moves))
                    gains = _roughness(np.stack((rows[one], other))).sum() - _roughness(pair).sum(axis=0)
                    gains /= 1 + (one == two)
                    if gains.max() > gain + 1e-6:
                        gain, swap = gains.max(), ([one, two], pair[:, gains.argmax()])
        if swap is None:
            break
        rows[swap[0]] = swap[1]
    return loops.with_rows(rows)


def _stretches(rows: Floats, other: Floats, touching: float, is_own_mirror: bool) -> np.ndarray:
    """A mask of the samples between each two places where the lines cross or come close."""
    apart = rows - other
    crosses = apart * behind(apart) <= 0
    distance = np.abs(apart)
    is_closest = (distance <= ahead(distance)) & (distance <= behind(distance)) & (distance < touching)
    places = np.flatnonzero(crosses | (is_closest & ~ahead(crosses)))
    samples = np.arange(len(rows))
    if is_own_mirror:
        places = np.union1d(places[places <= len(rows) // 2], (0, len(rows) // 2))
        samples = np.minimum(samples, len(rows) - samples)
    return np.array([(start <= samples) & (samples < stop) for start, stop in combinations(places, 2)])


def _roughness(rows: Floats) -> Floats:
    """The cost of the smoothest curve that stays near these rows."""
    series = series_of(rows)
    stiff = _KINK * ROUGHNESS
    kept = series**2 / 2 * (1 / (1 + stiff))
    kept[..., 0] *= 2
    return (rows**2).mean(axis=-1) - kept.sum(axis=-1)
