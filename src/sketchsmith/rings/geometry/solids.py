"""The ring as one solid: the union of its wires."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from manifold3d import Manifold, Mesh64, OpType
from numpy.typing import NDArray

from sketchsmith.rings.design import Ring
from sketchsmith.rings.geometry.tubes import sweep
from sketchsmith.rings.shop import STANDARD_SHOP, Allowances, Shop

_STEP = 0.3
_SIDES = 32
_GOLDEN_RATIO = 0.618
# Edges under this share of the ring, a few microns, go. Left in, they collapse in a file and open the mesh.
_PRECISION = 1e-4
_CREASE_DEGREES = 30


@dataclass(frozen=True)
class Solid:
    """A closed triangle mesh in millimetres, in single precision as files store it. Its axis is z."""

    vertices: NDArray[np.float32]
    faces: NDArray[np.uint32]
    volume: float
    pieces: int
    manifold: Manifold

    def shaded(self) -> tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.uint32]]:
        """Vertices, normals and faces for display: smooth along the wires, and sharp at the joints."""
        mesh = self.manifold.calculate_normals(min_sharp_angle=_CREASE_DEGREES).to_mesh()
        properties = np.array(mesh.vert_properties, np.float32)
        return properties[:, :3], properties[:, 3:6], np.array(mesh.tri_verts, np.uint32)


def join_wires(ring: Ring, radius: float, sides: int = _SIDES) -> list[Manifold]:
    """The separate pieces that the strands make at this radius, with any sealed bubbles filled."""
    # Each tube's facets are turned differently. Otherwise their ridges would coincide at every crossing.
    tubes = [
        sweep(line, radius, sides, phase=index * _GOLDEN_RATIO)
        for index, line in enumerate(ring.centre_lines(_STEP))
    ]
    wires = [Manifold(Mesh64(tube.vertices, tube.faces.astype(np.uint64))) for tube in tubes]
    return [piece for piece in Manifold.batch_boolean(wires, OpType.Add).decompose() if piece.volume() > 0]


def solid(ring: Ring, allowances: Allowances = STANDARD_SHOP.allowances) -> Solid:
    """The finished ring, or with `allowances` the slightly larger pattern that it is cast from."""
    return _solid(ring, allowances)


@lru_cache(maxsize=8)
def _solid(ring: Ring, allowances: Allowances) -> Solid:
    pieces = join_wires(ring, ring.wire / 2 + allowances.polish)
    growth = 1 / (1 - allowances.shrinkage_percent / 100)
    union = Manifold.batch_boolean(pieces, OpType.Add).scale((growth,) * 3)
    union = union.with_precision(_PRECISION).remove_degenerates()
    mesh = union.to_mesh()
    vertices, faces = np.array(mesh.vert_properties, np.float32), np.array(mesh.tri_verts, np.uint32)
    vertices.flags.writeable = faces.flags.writeable = False  # Callers share them through the cache.
    return Solid(vertices, faces, union.volume(), len(pieces), union)


def weight(ring: Ring, shop: Shop = STANDARD_SHOP) -> float:
    """Grams, finished. It weighs the union, so metal that wires share counts once."""
    return solid(ring).volume / 1000 * shop.metal(ring.metal).density


def price(ring: Ring, shop: Shop = STANDARD_SHOP) -> float | None:
    """In the shop's currency, or None when it has no rate for the ring's metal."""
    return shop.price(ring.metal, weight(ring, shop))
