"""Points on a ring's surface: its wires, with every joint blended and every narrow gap filled.

The surface is what a small ball, the probe, can touch as it rolls over the wires. (Chemists call this the
solvent-excluded surface, and image processing a closing.) All centre lines lie on one cylinder, so on the
unrolled band the solid is the same above and below: each point of the plan has one half thickness.

A wire is a close row of beads. Where the probe touches one bead, the surface is the wire's. Where it
touches two, its centre is over an edge of the beads' Voronoi diagram, and the surface is a fillet.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import Delaunay, KDTree

from sketchsmith.rings.geometry.curves import Band, Floats, ahead, behind, unit
from sketchsmith.rings.geometry.pad import Pad

# Lengths are in millimetres.
_BEAD_STEP = 0.1
_BEADS_A_STATION = 3
_ROWS = np.sin(np.radians((0, 12, 24, 36, 48, 60, 72, 90)))  # From a wire's crown to its rim.
_FILLET_STEP = 0.11
_FILLET_FACET = math.radians(32)
_LEAST_GROOVE = 0.16  # Beads closer than this leave no groove worth a fillet.
_NEAR_CORNER = 0.45
_CLEARANCE = 0.012  # Between points of the plan, so that no triangle is a sliver.
_LEAST_HALF = 0.075  # Fillets end in a wall twice this high, and not in a knife edge.
_JITTER = 1e-5  # Points in exact lines and circles make Qhull several times slower.


class Skin(NamedTuple):
    """Points of the unrolled band, each standing for one on the outside of the ring and one on the inside."""

    plan: Floats  # (distance round the ring, z)
    normals: Floats  # Of the outside, as (round the ring, z, outwards).
    half: Floats  # Half the thickness.
    lead: Floats  # The distance round the ring from the wire's centre.
    rim: NDArray[np.bool_]  # Whether it is on the edge of an opening or of the ring.

    def where(self, chosen: np.ndarray) -> Skin:
        return Skin(*(field[chosen] for field in self))


@dataclass(frozen=True)
class _Beads:
    plan: Floats
    tangents: Floats
    stations: NDArray[np.bool_]  # Those that get a whole row of points across the wire.
    period: float

    def tree(self, plan: Floats) -> KDTree:
        """Finds neighbours across the seam too."""
        wrapped = np.column_stack((plan[:, 0] % self.period % self.period, plan[:, 1]))
        return KDTree(wrapped, boxsize=(self.period, 0), balanced_tree=False)


def skin(band: Band, strands: Sequence[Floats], pad: Pad | None, radius: float, probe: float) -> Skin:
    """For wires of this `radius`, blended with fillets of radius `probe`."""
    random = np.random.default_rng(0)
    beads = _beads(band, strands, pad, random)
    centres, contacts, is_corner = _probes(beads, radius + probe)
    corners = beads.tree(centres[is_corner, :2])
    fillets = _fillets(centres, contacts, is_corner, radius, probe)
    points = _joined(
        fillets.where(fillets.rim), _wires(beads, corners, radius, probe), fillets.where(~fillets.rim)
    )

    # The triangulation follows the rim only if no inner point crowds it.
    crowding = corners.query(points.plan, distance_upper_bound=probe + _CLEARANCE)[0] < np.inf
    points = points.where(points.rim | ~crowding)
    if pad is not None:
        points = _joined(points.where(pad.depth(points.plan) < _CLEARANCE), _face(pad, radius))
    points = points.where(np.argsort(~points.rim, kind="stable"))
    kept = np.ones(len(points.plan), bool)
    kept[beads.tree(points.plan).query_pairs(_CLEARANCE, output_type="ndarray")[:, 1]] = False
    points = points.where(kept)
    return points._replace(
        plan=points.plan + random.uniform(-_JITTER, _JITTER, points.plan.shape),
        half=np.maximum(points.half, max(_LEAST_HALF, radius / 10)),
    )


def _joined(*parts: Skin) -> Skin:
    return Skin(*map(np.concatenate, zip(*parts, strict=True)))


def _beads(band: Band, strands: Sequence[Floats], pad: Pad | None, random: np.random.Generator) -> _Beads:
    period = band.circumference
    lines = [band.unrolled_line(strand, _BEAD_STEP) for strand in strands]
    if pad is not None:
        lines.append(pad.outline(_BEAD_STEP))
    steps = np.vstack([ahead(line) - behind(line) for line in lines])
    steps[:, 0] -= period * np.round(steps[:, 0] / period)
    plan = np.vstack(lines) + random.uniform(-_JITTER, _JITTER, steps.shape)
    plan[:, 0] %= period
    stations = np.concatenate([np.arange(len(line)) % _BEADS_A_STATION == 0 for line in lines])
    return _Beads(plan, unit(steps), stations, period)


def _wires(beads: _Beads, corners: KDTree, radius: float, probe: float) -> Skin:
    """Rows of points across the wires, wherever the probe can touch them."""
    rows = np.concatenate((-_ROWS[:0:-1], _ROWS))
    sideways = beads.tangents[:, ::-1] * (-1, 1)
    wanted = np.repeat(beads.stations[:, None], len(rows), axis=1)
    tree = beads.tree(beads.plan)
    # Rows are finer near a corner or beside a fillet, where long triangles would cut across them.
    for side, outermost in ((-1, slice(4)), (1, slice(-4, None))):
        edge = beads.plan + side * (radius + probe) * sideways
        near_corner = corners.query(edge, distance_upper_bound=_NEAR_CORNER)[0] < np.inf
        wanted[near_corner | (tree.query(edge)[0] < radius + probe - 1e-6), outermost] = True
    bead, row = np.nonzero(wanted)
    outwards, reach = rows[row, None] * sideways[bead], np.abs(rows[row]) * (radius + probe)
    nearest = tree.query(beads.plan[bead] + (radius + probe) * outwards)[0]
    rise = np.sqrt(1 - rows[row] ** 2)
    points = Skin(
        plan=beads.plan[bead] + radius * outwards,
        normals=np.column_stack((outwards, rise)),
        half=radius * rise,
        lead=radius * outwards[:, 0],
        rim=rise == 0,
    )
    return points.where(nearest > reach - 1e-6)


def _probes(beads: _Beads, reach: float) -> tuple[Floats, Floats, NDArray[np.bool_]]:
    """Centres of the probe as it rolls along the grooves, and the two places on centre lines that hold each.

    The third result marks those that have rolled down to the band itself, into a corner of an opening.
    """
    around = beads.plan[:, 0]
    copies = [np.flatnonzero(around > beads.period - 3 * reach), np.flatnonzero(around < 3 * reach)]
    source = np.concatenate((np.arange(len(around)), *copies))
    shifts = np.repeat((0, -beads.period, beads.period), (len(around), *map(len, copies)))
    plan = beads.plan[source] + shifts[:, None] * (1, 0)
    frame = plan.mean(axis=0) + 4 * beads.period * np.array(((-1, -1), (1, -1), (1, 1.1), (-1, 1.2)))
    plan = np.vstack((plan, frame))
    mesh = Delaunay(plan)

    # Each edge once, with the third corners of the triangles to its left and its right.
    triangle, corner = np.nonzero(mesh.neighbors > np.arange(len(mesh.neighbors))[:, None])
    left, first, second = (mesh.simplices[triangle, (corner + turn) % 3] for turn in range(3))
    right = mesh.simplices[mesh.neighbors[triangle, corner]].sum(axis=1) - first - second
    length = np.linalg.norm(plan[second] - plan[first], axis=1)
    grooves = (length > _LEAST_GROOVE) & (length < 2 * reach)
    left, first, second, right, length = (each[grooves] for each in (left, first, second, right, length))
    middle = (plan[first] + plan[second]) / 2
    leftwards = unit(plan[second] - plan[first])[:, ::-1] * (-1, 1)
    orbit = np.sqrt(reach**2 - length**2 / 4)  # The probe circles the edge at this distance.

    def stop(third: np.ndarray) -> Floats:
        """Where a third bead stops it, as the sine of its angle from the top of the orbit."""
        offset = plan[third] - middle
        return ((offset**2).sum(axis=1) - length**2 / 4) / (2 * (offset * leftwards).sum(axis=1)) / orbit

    low, high = stop(right), stop(left)
    start, end = np.arcsin(low.clip(-1, 1)), np.arcsin(high.clip(-1, 1))
    counts = np.where(end > start, np.ceil((end - start) * orbit / _FILLET_STEP) + 1, 0).astype(int)
    edge, share = _spread(counts)
    angle = start[edge] + share * (end - start)[edge]
    is_corner = ((share == 0) & (low[edge] <= -1)) | ((share == 1) & (high[edge] >= 1))
    centres = np.column_stack(
        (middle[edge] + (orbit[edge] * np.sin(angle))[:, None] * leftwards[edge], orbit[edge] * np.cos(angle))
    )

    pairs = np.column_stack((first[edge], second[edge]))
    tangents = beads.tangents[source[pairs]]
    slide = ((centres[:, None, :2] - plan[pairs]) * tangents).sum(axis=2, keepdims=True)
    contacts = plan[pairs] + slide.clip(-_BEAD_STEP, _BEAD_STEP) * tangents

    # One probe in each small cell is enough, for each way that the groove can run.
    heading = np.round(np.abs(leftwards[edge, :1]) * 2)
    cells = np.column_stack((centres // _FILLET_STEP, heading))
    kept = is_corner.copy()
    kept[np.unique(cells @ (1e9, 1e5, 10, 1), return_index=True)[1]] = True
    kept &= (centres[:, 0] >= 0) & (centres[:, 0] < beads.period)
    return centres[kept], contacts[kept], is_corner[kept]


def _spread(counts: np.ndarray) -> tuple[np.ndarray, Floats]:
    """For `counts[i]` even steps from 0 to 1 each: every step's i, and its share of the way."""
    owner = np.repeat(np.arange(len(counts)), counts)
    step = np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]
    return owner, step / (counts[owner] - 1)


def _fillets(centres: Floats, contacts: Floats, is_corner: np.ndarray, radius: float, probe: float) -> Skin:
    """An arc of points on each probe, from where it touches one wire to where it touches the other."""
    towards = unit(np.pad(contacts, ((0, 0), (0, 0), (0, 1))) - centres[:, None])
    arcs = np.arccos((towards[:, 0] * towards[:, 1]).sum(axis=1).clip(-1 + 1e-9, 1 - 1e-9))
    facets = np.ceil(arcs / np.where(is_corner, _FILLET_FACET * 0.7, _FILLET_FACET)).astype(int)
    owner, share = _spread(facets + 1)
    weights = np.sin(np.column_stack((1 - share, share)) * arcs[owner, None])
    directions = unit((weights[..., None] * towards[owner]).sum(axis=1))
    points = centres[owner] + probe * directions
    leads = -radius * towards[owner, :, 0]
    return Skin(
        plan=points[:, :2],
        normals=-directions,
        half=points[:, 2],
        lead=np.sqrt((1 - share) * leads[:, 0] ** 2 + share * leads[:, 1] ** 2) * -np.sign(directions[:, 0]),
        rim=is_corner[owner],
    )


def _face(pad: Pad, radius: float) -> Skin:
    plan = pad.grid(_BEADS_A_STATION * _BEAD_STEP)
    plan = plan[pad.depth(plan) > _BEAD_STEP]
    zeros = np.zeros(len(plan))
    return Skin(plan, np.column_stack((zeros, zeros, zeros + 1)), zeros + radius, zeros, zeros > 0)
