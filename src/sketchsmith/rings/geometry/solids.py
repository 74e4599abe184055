"""The ring as one closed mesh: its wires and pad, with joints blended and narrow gaps filled.

The outside and the inside share one triangulation of the unrolled band, and a low wall joins them at the
rim. Each lies wholly on its own side, so the mesh cannot pass through itself.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from sketchsmith.rings.design import Ring
from sketchsmith.rings.geometry.curves import Floats, unit
from sketchsmith.rings.shop import STANDARD_SHOP, Allowances, Limits, Shop

if TYPE_CHECKING:
    from sketchsmith.rings.geometry.skin import Skin

BLEND_RADIUS = 0.125

_FINISHED = Allowances()
# Two fillets that almost meet leave a neck between them. Slightly larger ones merge.
_PROBE_GROWTH = (1, 1.06, 1.13, 1.2, 1.28, 1.36, 1.45, 1.55)


@dataclass(frozen=True)
class Solid:
    """A closed triangle mesh in millimetres, in single precision as files store it. Its axis is z."""

    vertices: NDArray[np.float32]
    normals: NDArray[np.float32]
    faces: NDArray[np.uint32]
    walls: NDArray[np.uint32]  # The four corners of each piece of the rim, anticlockwise from outside it.

    @property
    def volume(self) -> float:
        first, second, third = self.vertices.astype(float)[self.faces.T]
        return float(np.einsum("ij,ij", first, np.cross(second, third)) / 6)

    @property
    def pieces(self) -> int:
        from scipy.sparse import coo_array, csgraph

        edges = self.faces[:, :2].ravel(), self.faces[:, 1:].ravel()
        graph = coo_array((np.ones(len(edges[0]), bool), edges), shape=(len(self.vertices),) * 2)
        return csgraph.connected_components(graph, directed=False, return_labels=True)[0]

    def narrowest_opening(self, up_to: float) -> float:
        """The diameter of the thickest rod that, pointing at the axis, can touch all of the rim."""
        from scipy.spatial import KDTree

        corners = self.vertices[self.walls].astype(float)
        # Walls run along rays from the axis, so sliding them onto one cylinder keeps their places.
        radii = np.hypot(corners[..., :1], corners[..., 1:2])
        corners[..., :2] *= np.median(radii) / radii
        starts, ends = corners[:, 0], corners[:, 1]
        middles = (starts + ends) / 2
        normals = unit(np.cross(ends - starts, middles * (1, 1, 0)))
        rim = np.vstack((starts, middles))
        near = KDTree(middles + normals * up_to / 2).sparse_distance_matrix(
            KDTree(rim), up_to / 2, output_type="ndarray"
        )
        offsets = rim[near["j"]] - middles[near["i"]]
        ahead = (offsets * normals[near["i"]]).sum(axis=1)
        # Points that hardly stand out from the wall are only the corners of its facets.
        facing = ahead > up_to / 10
        return float(((offsets[facing] ** 2).sum(axis=1) / ahead[facing]).min(initial=up_to))


def solid(ring: Ring, allowances: Allowances = _FINISHED, limits: Limits = STANDARD_SHOP.limits) -> Solid:
    """The finished ring, or with `allowances` the slightly larger pattern that it is cast from."""
    return _solid(ring, allowances, limits.min_gap)


@lru_cache(maxsize=8)
def _solid(ring: Ring, allowances: Allowances, min_gap: float) -> Solid:
    from sketchsmith.rings.geometry.skin import skin  # Neural pictures do not pay for SciPy.

    # The probe is a little wider than the least gap, since facets take some of that back.
    probe = max(BLEND_RADIUS, 0.625 * min_gap)
    strands, pad, radius = ring.control_points(), ring.placed_pad(), ring.wire / 2 + allowances.polish
    for growth in _PROBE_GROWTH:
        points = skin(ring.band, strands, pad, radius, probe * growth)
        triangles, edges = _triangulate(points, ring.band.radius)
        body = _wrap(points, triangles, edges, ring.band.radius, allowances.growth)
        follows_rim = points.rim[edges].all() and len(np.unique(edges[:, 0])) == len(edges)
        if follows_rim and body.narrowest_opening(min_gap) >= min_gap:
            break
    return body  # If none was sound, the check says so.


def _triangulate(points: Skin, radius: float) -> tuple[np.ndarray, np.ndarray]:
    """Triangles over the metal, anticlockwise from inside the ring, and the edges that bound them."""
    from scipy.spatial import Delaunay

    # The exponential maps the band to an annulus, which has no seam, and keeps small shapes as they are.
    annulus = np.exp((points.plan[:, 1] + 1j * points.plan[:, 0]) / radius)
    mesh = Delaunay(np.column_stack((annulus.real, annulus.imag)))
    is_metal = np.append(~points.rim[mesh.simplices].all(axis=1), False)  # The last is for neighbour -1.
    triangles = mesh.simplices[is_metal[:-1]]
    triangle, corner = np.nonzero(~is_metal[mesh.neighbors[is_metal[:-1]]])
    return triangles, np.column_stack([triangles[triangle, (corner + turn) % 3] for turn in (1, 2)])


def _wrap(points: Skin, triangles: np.ndarray, edges: np.ndarray, radius: float, scale: float) -> Solid:
    used = np.zeros(len(points.plan), bool)
    used[triangles] = True
    numbers = np.cumsum(used) - 1
    points, triangles, edges = points.where(used), numbers[triangles], numbers[edges]
    count, sides = len(points.plan), np.array((-1, 1))[:, None]

    def turned(angles: Floats, outwards: Floats, around: Floats | float, up: Floats) -> NDArray[np.float32]:
        across = (outwards + 1j * around) * np.exp(1j * angles)
        vectors = np.stack(np.broadcast_arrays(across.real, across.imag, up), axis=-1)
        return vectors.reshape(-1, 3).astype(np.float32)

    # A ray from the axis passes a wire's centre a little short of the band's radius.
    distances = radius * np.cos(points.lead / radius) + sides * points.half
    vertices = turned(points.plan[:, 0] / radius, scale * distances, 0.0, scale * points.plan[:, 1])
    around, up, outwards = unit(points.normals + points.rim[:, None] * (0, 0, 0.1)).T
    normals = turned((points.plan[:, 0] - points.lead) / radius, sides * outwards, around, up)
    walls = np.column_stack((edges[:, ::-1], edges + count)).astype(np.uint32)
    faces = np.vstack((triangles, triangles[:, ::-1] + count, walls[:, :3], walls[:, (0, 2, 3)]))
    body = Solid(vertices, normals, faces.astype(np.uint32), walls)
    for array in vars(body).values():
        array.flags.writeable = False  # Callers share them through the cache.
    return body


def weight(ring: Ring, shop: Shop = STANDARD_SHOP) -> float:
    """Grams, finished. Metal that wires share counts once."""
    return solid(ring, limits=shop.limits).volume / 1000 * shop.metal(ring.metal).density


def cast_weight(ring: Ring, shop: Shop = STANDARD_SHOP) -> float:
    """Grams as cast, without sprues: after it has shrunk, and before it is polished."""
    volume = solid(ring, shop.allowances, shop.limits).volume / shop.allowances.growth**3
    return volume / 1000 * shop.metal(ring.metal).density


def price(ring: Ring, shop: Shop = STANDARD_SHOP) -> float | None:
    """For the metal that is cast, in the shop's currency. None when it has no rate for the ring's metal."""
    return shop.price(ring.metal, cast_weight(ring, shop), engraved=bool(ring.engraving))
